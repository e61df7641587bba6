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
  /** What the threads are called, by lane. */
  threads: Record<number, string>;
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

interface Blocker {
  why: string;
  place: string;
}

interface Applicable {
  answer: "yes" | "no" | "unknown";
  /** None where the blockers say all. */
  grounds: string | null;
  blockerCount: number;
  blockers: Blocker[];
}

interface Finding extends Candidate {
  fix: string | null;
  applicable: Applicable | null;
  then: string | null;
  ranks: string | null;
  /** Its number, for a finding outside the main loop. */
  phase: string | null;
  gain: string | null;
  predicted: boolean;
  ceiling: boolean;
  follows: boolean;
  experiment: string | null;
  trial: Trial | null;
  source: Source | null;
  /** Why there is none, where there could have been. */
  noSource: string | null;
  /** The iterations that the pictures span; 0 for the whole run. */
  pictured: number;
  before: Picture | null;
  after: Picture | null;
}

interface Phase {
  number: number;
  kind: "startup" | "loop" | "once";
  main: boolean;
  span: Span;
  place: string;
  /** The verdict's kind; none for a phase that was not judged. */
  limit: string | null;
  verdict: string | null;
  /** Their numbers. */
  findings: number[];
}

interface ReportData {
  phaseCount: number;
  phases: Phase[];
}

type Role = "phases" | "ranges" | "operators" | "calls" | "device" | "stream";

interface Track {
  role: Role;
  name: string;
  /** It has the events of several threads or streams. */
  pooled: boolean;
  /**
   * Eight numbers each: start after the previous start, length, kind, label, about, amount, link,
   * origin.
   */
  events: number[];
  /** For each kind, the per cent of each bucket that it covers. */
  overview: Record<string, number[]>;
}

interface TimelineData {
  process: string | null;
  window: Span;
  complete: boolean;
  bucket: number;
  detail: Span[];
  /** The detail lacks some of the typical iteration. */
  typicalCut: boolean;
  tracks: Track[];
  texts: string[];
  /** Five numbers each, counted from 1: an Origin's four texts, and its frame. */
  origins: number[];
  /** Two numbers each, counted from 1: the frame that called it, and its text. */
  frames: number[];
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

interface CallFrame {
  place: string;
  caller?: CallFrame;
}

/** The code behind a slice. What is not known is empty. */
interface Origin {
  /** Or the library function that the user's line called. */
  operator: string;
  line: string;
  /** The innermost line in a Python package. */
  inner: string;
  /** The step of a backward pass, and its forward line. */
  backward: string;
  frame?: CallFrame;
}

/** A call and its GPU work, as far as the page has them. */
interface Link {
  launch?: Slice;
  /** By start. */
  work: Slice[];
}

/** Something drawn on a row. */
interface Slice {
  start: number;
  end: number;
  kind: string;
  label: string;
  /** Further lines; for a launch, what it launches. */
  about?: string;
  /** The time that a call waited, or the bytes that an operation moved. */
  amount?: number;
  link?: Link;
  origin?: Origin;
  row?: Row;
  blamed?: boolean;
}

interface Row {
  role: Role;
  name: string;
  /** By start. */
  slices: Slice[];
  overview?: Record<string, number[]>;
  /** It is the first of a thread's or a GPU's. */
  opens?: boolean;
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
  hovered?: Slice;
  /** For the tooltip of a slice whose partner is out of view. */
  jumpHint?: string;
  matches?: Set<Slice>;
}

/** Brings a span of the trace into view on the timeline. */
type Reveal = (span: Span, label: string) => void;
