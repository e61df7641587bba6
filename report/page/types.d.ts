// The data that the C files here write, and the shapes that the scripts share. Times are nanoseconds.

type Span = [start: number, end: number];

interface Part {
  label: string;
  cause: string;
  time: number;
}

interface Verdict {
  kind: string;
  text: string;
  coverage: string | null;
  scope: string;
  ncu: string | null;
  parts: Part[];
}

interface Bar {
  start: number;
  end: number;
  kind: string;
  lane: number;
  label: string;
  blamed: boolean;
}

interface Picture {
  length: number;
  /** Past this time there were too many bars to keep. */
  drawn: number;
  /** Six numbers each: start, length, kind, lane, label, blamed. */
  bars: number[];
  kinds: string[];
  labels: string[];
}

interface Source {
  first: number;
  line: number;
  text: string;
  /** Saved after the recording began. */
  newer: boolean;
}

interface Candidate {
  rule: string;
  title: string;
  site: string | null;
  why: string | null;
  instance: Span;
}

/** What `gapscope try` found. One with no result says why it was not tried. */
interface Trial {
  result: "same" | "differs" | "unchecked" | "failed" | "timed-out" | null;
  effect: "faster" | "no-difference" | "slower" | null;
  measured: string | null;
  range: string | null;
  told: string;
}

interface Finding extends Candidate {
  fix: string | null;
  applicable: string | null;
  then: string | null;
  ranks: string | null;
  /** Its number, for a finding outside the main loop. */
  phase: string | null;
  gain: string | null;
  predicted: boolean;
  ceiling: boolean;
  follows: boolean;
  wholeRun: boolean;
  experiment: string | null;
  trial: Trial | null;
  source: Source | null;
  before: Picture | null;
  after: Picture | null;
}

type Role = "ranges" | "calls" | "device" | "stream";

interface Track {
  role: Role;
  name: string;
  /** Seven numbers each: start after the previous start, length, kind, label, about, amount, link. */
  events: number[];
  /** For each kind, the per cent of each bucket that it covers. */
  overview: Record<string, number[]>;
}

interface TimelineData {
  process: string | null;
  window: Span;
  complete: boolean;
  leftOut: number;
  bucket: number;
  detail: Span[];
  tracks: Track[];
  texts: string[];
  kinds: string[];
}

interface Change {
  fate: "went" | "unfixed" | "stayed" | "came";
  rule: string;
  title: string;
  site: string | null;
  worth: string | null;
  fix: string | null;
}

interface Pace {
  time: number;
  noise: number;
}

interface DiffData {
  command: "diff";
  generator: string;
  subject: string | null;
  outcome: "faster" | "slower" | "same";
  headline: string;
  basis: string;
  predicted: string | null;
  measured: string;
  agreement: string | null;
  paceBefore: Pace;
  paceAfter: Pace;
  before: Verdict;
  after: Verdict;
  figures: [name: string, before: string, after: string][];
  changes: Change[];
}

/** Something drawn on a row. */
interface Slice {
  start: number;
  end: number;
  kind: string;
  label: string;
  about?: string;
  /** The time that a call waited, or the bytes that an operation moved. */
  amount?: number;
  /** Shared by a call and its GPU work. */
  link?: number;
  blamed?: boolean;
}

interface Row {
  role: Role;
  name: string;
  /** By start. */
  slices: Slice[];
  overview?: Record<string, number[]>;
}

/** What a strip of rows shows at present. */
interface Scene {
  rows: Row[];
  view: Span;
  /** The time that the axis calls 0; no axis without it. */
  zero?: number;
  /** For rows with an overview. */
  timeline?: TimelineData;
  /** Shaded; by start. */
  marks?: Span[];
  /** The rest of the view is covered, and labelled. */
  until?: { time: number; label: string };
  selected?: Slice;
  matches?: Set<Slice>;
}

/** Brings a span of the trace into view on the timeline. */
type Reveal = (span: Span, label: string) => void;
