// The data of the loops, kernels, devices and ranks. Times are nanoseconds.

interface Iteration {
  /** Its place in the chart. */
  index: number;
  time: number;
  /** Where the GPU sets its pace, the time of its GPU work. Empty if the timeline lacks it. */
  span: Span;
}

interface Step extends Iteration {
  /** Where the host runs ahead, the GPU's time for it if that is longer; else `time`. */
  pace: number;
  /** In a chart of the requests of several processes. */
  process?: number;
}

interface Spike extends Iteration {
  /** In its own process's loop. */
  number: number;
  worker: string | null;
  /** The iteration that it was held against. */
  typicalIndex: number;
  typical: Span;
  extra: number;
  cause: string;
  evidence: string | null;
  site: string;
}

interface Histogram {
  least: number;
  most: number;
  byRatio: boolean;
  counts: number[];
}

interface Series {
  count: number;
  warmUp: number;
  typicalIndex: number;
  /** Empty with no timeline. */
  typical: Span;
  /** Each column is the longest of so many iterations. */
  step: number;
  columns: Step[];
  /** Of the pace. */
  histogram: Histogram;
}

interface Quantiles {
  p50: number;
  p99: number;
  p999: number;
  max: number;
}

interface Loop {
  title: string;
  slow: string | null;
  worst: string | null;
  paced: boolean;
  /** Its iterations are requests. */
  serves: boolean;
  crowding: string | null;
  slowProcess: string | null;
  endpoints: { name: string; requests: number; latency: Quantiles }[];
  /** 0 for none. */
  deadline: number;
  /** The host only queued the work of some iterations, so its times are not the loop's pace. */
  runsAhead: boolean;
  time: Quantiles;
  pace: Quantiles;
  gpuTime: number;
  series: Series | null;
  spikeCount: number;
  /** Worst first. */
  spikes: Spike[];
}

interface IterationLine {
  what: string;
  site: string;
  time: number;
  typical: number;
}

interface Curve {
  now: number;
  last: number;
  /** Pairs of a value and the occupancy from there on. */
  steps: number[];
}

interface Occupancy {
  share: number;
  limiter: string;
  blocksPerSm: number;
  blocks: number;
  /** The blocks that the GPU holds at once; 0 where not known. */
  capacity: number;
  filled: number;
  threads: Curve;
  registers: Curve;
  shared: Curve;
}

/** A template instance with one block shape and use of resources. */
interface Variant {
  fullName: string | null;
  launch: string | null;
  count: number;
  total: number;
  occupancy: Occupancy | null;
}

interface Launcher {
  operator: string | null;
  site: string;
  count: number;
  total: number;
}

/** All that have one short name. Its lists have the largest first, and may be cut. */
interface Kernel {
  name: string;
  count: number;
  total: number;
  longest: number;
  share: number;
  launchers: Launcher[];
  variantCount: number;
  variants: Variant[];
}

/** Time by kind: "busy", and the causes of idle time. */
type Use = Record<string, number>;

interface Device {
  name: string | null;
  uuid: string;
  /** Without other processes' turns and holes. */
  idle: number;
  use: Use;
}

interface Process {
  /** -1 outside a launcher. */
  rank: number;
  pid: number;
  host: string | null;
  verdict: string;
  iteration: number;
  /** Over the whole run. */
  waiting: number;
  straggler: boolean;
  idle: number;
  use: Use;
}

interface ReportData {
  command: "report";
  generator: string;
  subject: string | null;
  verdict: Verdict;
  notes: string[];
  failedCalls: string[];
  findings: Finding[];
  noGain: Candidate[];
  remarks: string | null;
  loops: Loop[];
  iteration: number;
  iterationLines: IterationLine[];
  /** What to say of graphs that were recorded whole, whose kernels are not listed. */
  graphs: string | null;
  /** Says that the kernels are those of several processes. */
  summed: string | null;
  kernelCount: number;
  kernels: Kernel[];
  devices: Device[];
  processCount: number;
  processes: Process[];
  timeline: TimelineData | null;
}
