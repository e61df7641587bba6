// Rows of slices: those of a finding's pictures, and finding slices in any row.

const BAR_SIZE = 6;
const MAX_PICTURE_LANES = 8;

/**
 * The stretches of 0 to `length` that no bar covers.
 * @param {Slice[]} bars by start
 * @param {number} length
 * @param {string} kind
 * @returns {Slice[]}
 */
function gapsBetween(bars, length, kind) {
  const gaps = [];
  let covered = 0;
  for (const { start, end } of [...bars, { start: length, end: length }]) {
    if (start > covered) gaps.push({ start: covered, end: start, kind, label: "" });
    covered = Math.max(covered, end);
  }
  return gaps;
}

/**
 * @param {Slice} a
 * @param {Slice} b
 */
export function byStart(a, b) {
  return a.start - b.start;
}

/**
 * A row for each lane; the last takes all the lanes that have none of their own.
 * @param {Bar[]} bars
 * @param {Record<number, string>} names of lanes, where that is not their number
 */
function byLane(bars, names = {}) {
  const lanes = [...new Set(bars.map((bar) => bar.lane))].sort((a, b) => a - b);
  return lanes.slice(0, MAX_PICTURE_LANES).map((lane, i) => {
    const rest = i === MAX_PICTURE_LANES - 1 && lanes.length > MAX_PICTURE_LANES;
    return {
      suffix: lanes.length === 1 ? "" : ` ${names[lane] ?? lane}${rest ? "+" : ""}`,
      bars: bars.filter((bar) => bar.lane === lane || (rest && bar.lane > lane)),
    };
  });
}

/**
 * @param {Picture} picture
 * @returns {Bar[]}
 */
function unpackBars({ bars, kinds, labels }) {
  return Array.from({ length: bars.length / BAR_SIZE }, (_, i) => {
    const [start, length, kind, lane, label, blamed] = bars.slice(i * BAR_SIZE, (i + 1) * BAR_SIZE);
    return {
      start,
      end: start + length,
      kind: kinds[kind],
      lane,
      label: labels[label],
      blamed: blamed > 0,
    };
  });
}

/**
 * @param {Picture} picture
 * @returns {Row[]}
 */
export function pictureRows(picture) {
  const length = picture.drawn;
  const sorted = unpackBars(picture)
    .filter(({ start }) => start < length)
    .sort(byStart);
  const onHost = (/** @type {Bar} */ bar) => bar.kind === "call" || bar.kind === "wait";
  const work = sorted.filter((bar) => !onHost(bar));
  const idle = gapsBetween(work, length, "idle");
  /** @type {Row[]} */
  const threads = byLane(sorted.filter(onHost), picture.threads).map((lane) => ({
    role: "calls",
    name: lane.suffix ? `Thread${lane.suffix}` : "CPU",
    slices: [...lane.bars, ...gapsBetween(lane.bars, length, "host")].sort(byStart),
  }));
  const lanes = byLane(work);
  const ownWork = lanes.length > 1 ? gapsBetween(idle, length, "busy") : work;
  /** @type {Row} */
  const device = { role: "device", name: "GPU", slices: [...ownWork, ...idle].sort(byStart) };
  /** @type {Row[]} */
  const streams = lanes.map(({ suffix, bars }) => ({
    role: "stream",
    name: `Stream${suffix}`,
    slices: bars,
  }));
  const rows = [...threads, device, ...(lanes.length > 1 ? streams : [])];
  if (length < picture.length) {
    const rest = { start: length, end: picture.length, kind: "more", label: "and so on" };
    for (const row of rows) row.slices.push(rest);
  }
  return rows;
}

/**
 * For each slice, the latest end so far: unlike the ends, it rises even where slices overlap.
 * @type {WeakMap<Slice[], number[]>}
 */
const reaches = new WeakMap();

/**
 * The index of the first slice that ends at or after `time`, or their count.
 * @param {Slice[]} slices
 * @param {number} time
 */
export function findSlice(slices, time) {
  let latest = -Infinity;
  const reach = reaches.get(slices) ?? slices.map(({ end }) => (latest = Math.max(latest, end)));
  reaches.set(slices, reach);
  let [low, high] = [0, slices.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (reach[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {Slice} slice
 * @param {Span} span
 */
export function isWithin({ start, end }, [from, to]) {
  return start <= to && end >= from;
}

/**
 * @param {Row} row
 * @param {Span} span
 */
export function slicesWithin({ slices }, [start, end]) {
  const within = [];
  for (let i = findSlice(slices, start); i < slices.length && slices[i].start <= end; i++) {
    if (slices[i].end >= start) within.push(slices[i]);
  }
  return within;
}

/**
 * @param {TimelineData} timeline
 * @param {number} time
 */
export function hasDetail({ detail }, time) {
  return detail.some(([start, end]) => start <= time && time <= end);
}

/** @param {Row[]} rows */
export function kindsIn(rows) {
  const kinds = new Set(rows.flatMap((row) => Object.keys(row.overview ?? {})));
  for (const row of rows) {
    for (const slice of row.slices) kinds.add(slice.kind);
  }
  return kinds;
}
