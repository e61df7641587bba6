// The data of "Where the time goes" and "GPU memory", and the shapes that their scripts share.

interface ReportData {
  top: TopData | null;
}

interface TopData {
  /** The steady ones of the main loop, or 0. */
  iterations: number;
  hasPlaces: boolean;
  /** In the order of a row's amounts. */
  amounts: AmountWords[];
  views: TopViewData[];
  memory?: MemoryData;
}

interface AmountWords {
  word: string;
  heading: string;
  unit: "time" | "count" | "bytes";
}

/** Only a leaf has amounts, and they lack the zeros at their end. */
type TopRowData = [
  depth: number,
  kind: string,
  library: number,
  name: string,
  where: string,
  fullName: string,
  all?: number[],
  loop?: number[],
];

interface TopViewData {
  by: string;
  libraries: boolean;
  loopScope: string;
  wholeScope: string;
  notes: string[];
  /** The total, and after each row its children. */
  rows: TopRowData[];
  /**
   * Three lists for each row: of its own GPU, host and idle time. One that is not empty has the
   * flags of pieces.c, and for each piece its start after the previous start, and its length.
   */
  pieces: number[][];
}

interface MemoryData {
  summary: string;
  /** The call that reached it. */
  peak: Span;
  span: Span;
  /** The length of a column. */
  step: number;
  /** The rows that have bands of their own. One more band has all the others. */
  lines: number[];
  /** When each column holds the most, its lowest total, and each band's bytes at that time. */
  columns: [time: number, least: number, ...bands: number[]][];
}

interface TopRow {
  index: number;
  /** The index after those of all the rows below it. */
  end: number;
  depth: number;
  kind: string;
  library: boolean;
  name: string;
  where: string;
  fullName: string;
  parent?: TopRow;
  children: TopRow[];
  /** With its children's: in the window, and in all steady iterations. */
  all: number[];
  loop: number[];
}

/** An amount, by its word after --sort: in all, or for an iteration. */
interface Figure {
  word: string;
  whole: boolean;
}

interface TopColumn extends Figure {
  title: string;
}
