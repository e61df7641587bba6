// From the timeline's packed events to rows of slices that know their code and their partners.

import { byStart } from "./rows.js";

const EVENT_SIZE = 8;
const ORIGIN_SIZE = 5;
const FRAME_SIZE = 2;
const MAX_ROWS_A_TRACK = 4;
const MAX_POOLED_ROWS = 8;

/**
 * Spreads slices over rows so that none overlap; the last row takes whatever is left.
 * @param {Slice[]} slices by start
 * @param {number} most
 */
function stack(slices, most) {
  /** @type {Slice[][]} */
  const rows = [[]];
  for (const slice of slices) {
    const free = rows.find((row) => row.length === 0 || row[row.length - 1].end <= slice.start);
    if (free) free.push(slice);
    else if (rows.length < most) rows.push([slice]);
    else rows[most - 1].push(slice);
  }
  return rows;
}

/**
 * By their numbers, which start at 1.
 * @param {TimelineData} timeline
 */
function unpackOrigins({ texts, origins, frames }) {
  /** @type {(CallFrame | undefined)[]} */
  const tree = [undefined];
  for (let at = 0; at < frames.length; at += FRAME_SIZE) {
    tree.push({ caller: tree[frames[at]], place: texts[frames[at + 1]] });
  }
  /** @type {(Origin | undefined)[]} */
  const all = [undefined];
  for (let at = 0; at < origins.length; at += ORIGIN_SIZE) {
    const [operator, line, inner, backward] = origins.slice(at, at + 4).map((text) => texts[text]);
    all.push({ operator, line, inner, backward, frame: tree[origins[at + 4]] });
  }
  return all;
}

/**
 * A trace has an operator only on the stacks of its CUDA calls. So one use of it is a run of calls
 * from the same code, until the first of them comes again.
 * @param {Slice[]} calls of one thread, by start
 * @param {TimelineData} timeline
 */
function operatorSlices(calls, { detail }) {
  /** @type {Slice[]} */
  const uses = [];
  /** @type {Slice | undefined} */
  let first;
  let part = 0;
  for (const call of calls) {
    const { start, end, origin, label, about } = call;
    // Calls are missing between the detailed parts.
    for (; part < detail.length && detail[part][1] < start; part++) first = undefined;
    if (!origin?.operator || part === detail.length || end < detail[part][0]) {
      first = undefined;
    } else if (first?.origin === origin && (first.label !== label || first.about !== about)) {
      uses[uses.length - 1].end = end;
    } else {
      first = call;
      uses.push({ start, end, kind: "operator", label: origin.operator, origin });
    }
  }
  return uses;
}

/**
 * @param {TimelineData} timeline
 * @returns {Row[]}
 */
export function timelineRows(timeline) {
  const { tracks, texts, kinds } = timeline;
  const origins = unpackOrigins(timeline);
  /** @type {Link[]} */
  const links = [];
  const unpack = (/** @type {Track} */ { role, events }) => {
    /** @type {Slice[]} */
    const slices = [];
    for (let at = 0, start = 0; at < events.length; at += EVENT_SIZE) {
      start += events[at];
      const link = events[at + 6] ? (links[events[at + 6]] ??= { work: [] }) : undefined;
      const slice = {
        start,
        end: start + events[at + 1],
        kind: kinds[events[at + 2]],
        label: texts[events[at + 3]],
        about: texts[events[at + 4]],
        amount: events[at + 5],
        link,
        origin: origins[events[at + 7]],
        row: undefined,
      };
      if (link && role === "calls") link.launch = slice;
      else link?.work.push(slice);
      slices.push(slice);
    }
    return slices;
  };
  const rows = tracks.flatMap((track, index) => {
    const { role, name, overview, pooled } = track;
    const slices = unpack(track);
    /** @type {Row[]} */
    const own = stack(slices, pooled ? MAX_POOLED_ROWS : MAX_ROWS_A_TRACK).map((row, depth) =>
      depth === 0 ? { role, name, slices: row, overview } : { role, name: "", slices: row },
    );
    const operators = role === "calls" && !pooled ? operatorSlices(slices, timeline) : [];
    if (operators.length > 0) own.unshift({ role: "operators", name, slices: operators });
    own[0].opens = (role !== "stream" || pooled) && tracks[index - 1]?.name !== name;
    return own;
  });
  for (const row of rows) {
    for (const slice of row.slices) slice.row = row;
  }
  for (const link of links) link?.work.sort(byStart);
  return rows;
}
