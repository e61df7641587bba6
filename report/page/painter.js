// Draws a scene on a canvas. Slices too narrow to see are summed for each column of pixels, so that
// a zoomed-out row still shows how busy it was.

import { sliceName } from "./describe.js";
import { clamp, ticks, timeText } from "./format.js";
import { kindOf, kindVariable } from "./kinds.js";
import { paintLinks } from "./links.js";
import { hasDetail, isWithin, slicesWithin } from "./rows.js";

export const ROW_HEIGHT = 28;
export const AXIS_HEIGHT = 22;
const BAR_HEIGHT = 22;
const BAR_MARGIN = (ROW_HEIGHT - BAR_HEIGHT) / 2;
const NARROWEST = 2;
const NARROWEST_LABELLED = 34;
const BLUR = 6;
const TICK_SPACING = 110;
const STRIPE_SPACING = 7;
const FADED = 0.2;
/** These have dark fills in both themes. */
const LIGHT_LABELS = new Set(["kernel", "graph", "busy", "memset", "call"]);
/** These have fills close to the page's own colour. */
const THEMED_LABELS = new Set([
  "host",
  "range",
  "operator",
  "wait",
  "more",
  "phase-startup",
  "phase-loop",
  "phase-once",
]);

/**
 * Iterations of a few pixels each would show as a pattern that the program does not have.
 * @param {Float32Array} columns
 */
function blurred(columns) {
  return columns.map((_, x) => {
    let total = 0;
    for (let i = -BLUR; i <= BLUR; i++) total += (columns[x + i] ?? 0) * (BLUR + 1 - Math.abs(i));
    return total;
  });
}

export class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, scene) {
    this.scene = scene;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.top = scene.zero === undefined ? 0 : AXIS_HEIGHT;
    this.style = getComputedStyle(canvas);
    /** @type {Map<string, string>} */
    this.colours = new Map();
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = `12px ${this.style.fontFamily}`;
    this.context.textBaseline = "middle";
    this.stripes = this.makeStripes();
    this.tops = new Map(scene.rows.map((row, index) => [row, this.top + index * ROW_HEIGHT]));
  }

  /** @param {string} variable */
  colour(variable) {
    const colour = this.colours.get(variable) ?? this.style.getPropertyValue(variable);
    this.colours.set(variable, colour);
    return colour;
  }

  makeStripes() {
    const tile = document.createElement("canvas");
    tile.width = tile.height = STRIPE_SPACING;
    const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    context.fillStyle = this.colour("--stripe");
    for (let i = 0; i < STRIPE_SPACING; i++) context.fillRect(i, STRIPE_SPACING - 1 - i, 2, 1);
    return /** @type {CanvasPattern} */ (this.context.createPattern(tile, "repeat"));
  }

  /** @param {number} time */
  x(time) {
    const [start, end] = this.scene.view;
    return ((time - start) / (end - start)) * this.width;
  }

  /**
   * The left edge and the width of what is visible of a span.
   * @param {number} start
   * @param {number} end
   */
  extent(start, end) {
    const left = clamp(this.x(start), -1, this.width + 1);
    return [left, clamp(this.x(end), -1, this.width + 1) - left];
  }

  /**
   * Nothing for a slice whose row is not shown.
   * @param {Slice} slice
   */
  boxOf(slice) {
    const top = slice.row && this.tops.get(slice.row);
    if (top === undefined) return null;
    const [x, width] = this.extent(slice.start, slice.end);
    return { x, y: top + BAR_MARGIN, width: Math.max(width, NARROWEST), height: BAR_HEIGHT };
  }

  /** @param {Slice} slice */
  outline(slice) {
    const box = this.boxOf(slice);
    if (!box || !isWithin(slice, this.scene.view)) return;
    this.context.strokeStyle = this.colour("--ink");
    this.context.lineWidth = 2;
    this.context.strokeRect(box.x, box.y - 1, box.width, box.height + 2);
  }

  paint() {
    const { rows, view, zero, marks, until, selected } = this.scene;
    if (zero !== undefined) this.paintAxis(zero);
    if (marks) this.paintMarks(marks);
    const shown = rows.map((row, index) => {
      const y = this.top + index * ROW_HEIGHT;
      const slices = slicesWithin(row, view);
      this.context.fillStyle = this.colour("--line");
      if (row.opens && index > 0) this.context.fillRect(0, y, this.width, 1);
      this.paintRow(row, slices, y + BAR_MARGIN);
      return slices;
    });
    if (selected) this.outline(selected);
    paintLinks(this, shown);
    if (until) this.paintRest(until.time, until.label);
  }

  /** @param {number} zero */
  paintAxis(zero) {
    const { context } = this;
    const [start, end] = this.scene.view;
    const times = ticks(start - zero, end - zero, this.width / TICK_SPACING);
    const digits = clamp(Math.ceil(Math.log10((end - zero) / (end - start))) + 3, 3, 15);
    for (const time of times) {
      const x = Math.round(this.x(zero + time));
      const label = timeText(time, digits);
      context.fillStyle = this.colour("--line");
      context.fillRect(x, 4, 1, this.height);
      context.fillStyle = this.colour("--quiet");
      if (x + 4 + context.measureText(label).width < this.width) context.fillText(label, x + 4, 11);
    }
  }

  /**
   * As one shape, so that spans which share a pixel do not darken it.
   * @param {Span[]} spans
   */
  paintMarks(spans) {
    const [from, to] = this.scene.view;
    const [shade, caps] = [new Path2D(), new Path2D()];
    for (const [start, end] of spans) {
      if (end < from || start > to) continue;
      const [left, width] = this.extent(start, end);
      shade.rect(left, this.top, Math.max(width, NARROWEST), this.height);
      caps.rect(left, this.top - 2, Math.max(width, NARROWEST), 3);
    }
    this.context.fillStyle = this.colour("--mark");
    this.context.fill(shade);
    this.context.fillStyle = this.colour("--accent");
    this.context.fill(caps);
  }

  /**
   * @param {number} time
   * @param {string} label
   */
  paintRest(time, label) {
    const { context } = this;
    const [left, width] = this.extent(time, this.scene.view[1]);
    if (width < NARROWEST) return;
    context.clearRect(left, this.top, width + 1, this.height);
    context.fillStyle = this.colour("--accent");
    context.fillRect(left, this.top, 2, this.height);
    context.font = `600 13px ${this.style.fontFamily}`;
    if (context.measureText(label).width + 16 < width) {
      context.fillText(label, left + 12, (this.top + this.height) / 2);
    }
  }

  /**
   * @param {Row} row
   * @param {Slice[]} slices
   * @param {number} y
   */
  paintRow(row, slices, y) {
    const { matches, selected } = this.scene;
    /** @type {Map<string, Float32Array>} */
    const cover = new Map();
    /** @type {(kind: string, left: number, right: number, share: number) => void} */
    const addCover = (kind, left, right, share) => {
      const columns = cover.get(kind) ?? new Float32Array(this.width);
      cover.set(kind, columns);
      for (let x = Math.max(0, Math.floor(left)); x <= right && x < this.width; x++) {
        columns[x] += share * Math.max(Math.min(right, x + 1) - Math.max(left, x), 1e-6);
      }
    };
    const standsOut = (/** @type {Slice} */ slice) =>
      slice === selected || slice.blamed || matches?.has(slice);
    const crowded = row.role === "device" && slices.length > this.width / NARROWEST / 2;
    const wide = slices.filter((slice) => {
      const [left, right] = [this.x(slice.start), this.x(slice.end)];
      const seen = right - left >= (crowded ? NARROWEST_LABELLED : NARROWEST) || standsOut(slice);
      if (crowded || !seen) addCover(slice.kind, left, right, 1);
      return seen;
    });
    this.coverFromOverview(row, addCover);
    if (crowded) for (const [kind, columns] of cover) cover.set(kind, blurred(columns));
    this.paintCover(cover, y, row.role === "device");
    for (const slice of wide) this.paintSlice(slice, y);
  }

  /**
   * @param {Row} row
   * @param {(kind: string, left: number, right: number, share: number) => void} addCover
   */
  coverFromOverview({ overview }, addCover) {
    const { timeline, view } = this.scene;
    if (!timeline || timeline.complete || !overview) return;
    const perPixel = (view[1] - view[0]) / this.width;
    for (let x = 0; x < this.width; x++) {
      const time = view[0] + (x + 0.5) * perPixel;
      if (hasDetail(timeline, time)) continue;
      const first = Math.floor((time - perPixel / 2 - timeline.window[0]) / timeline.bucket);
      const count = Math.ceil(perPixel / timeline.bucket);
      for (const [kind, buckets] of Object.entries(overview)) {
        let total = 0;
        for (let i = first; i < first + count; i++) total += buckets[i] ?? 0;
        if (total > 0) addCover(kind, x, x + 0.999, total / count / 100);
      }
    }
  }

  /**
   * A device's column is split by share; on other rows, paler means emptier.
   * @param {Map<string, Float32Array>} cover
   * @param {number} y
   * @param {boolean} split
   */
  paintCover(cover, y, split) {
    const { context } = this;
    const fade = this.scene.matches ? FADED : 1;
    const filled = new Float32Array(this.width);
    const totals = new Float32Array(this.width);
    for (const columns of cover.values()) columns.forEach((share, x) => (totals[x] += share));
    for (const [kind, columns] of [...cover].sort(([a], [b]) => a.localeCompare(b))) {
      context.fillStyle = this.colour(kindVariable(kind));
      columns.forEach((share, x) => {
        if (share === 0) return;
        const height = split ? (share / totals[x]) * BAR_HEIGHT : BAR_HEIGHT;
        const faint = kind === "host" || kind === "idle" ? 0 : 0.3;
        context.globalAlpha = fade * (split ? 1 : Math.min(1, faint + share));
        context.fillRect(x, y + BAR_HEIGHT - filled[x] - height, 1, height);
        if (split) filled[x] += height;
      });
    }
    context.globalAlpha = 1;
  }

  /**
   * @param {Slice} slice
   * @param {number} y
   */
  paintSlice(slice, y) {
    const { context } = this;
    const { matches, selected } = this.scene;
    const chosen = slice === selected || (slice.link && slice.link === selected?.link);
    const [left, extent] = this.extent(slice.start, slice.end);
    const width = Math.max(extent - (extent > 4 ? 1 : 0), NARROWEST);
    context.globalAlpha = !matches || matches.has(slice) || chosen ? 1 : FADED;
    context.fillStyle = this.colour(kindVariable(slice.kind));
    context.fillRect(left, y, width, BAR_HEIGHT);
    if (kindOf(slice.kind).idle) {
      context.fillStyle = this.stripes;
      context.fillRect(left, y, width, BAR_HEIGHT);
    }
    if (width >= NARROWEST_LABELLED) this.paintLabel(slice, left, y, width);
    context.globalAlpha = 1;
    if (slice.blamed) {
      context.fillStyle = this.colour("--blame");
      context.fillRect(left, y + BAR_HEIGHT - 1, width, 4);
    }
  }

  /**
   * @param {Slice} slice
   * @param {number} left
   * @param {number} y
   * @param {number} width
   */
  paintLabel(slice, left, y, width) {
    const { context } = this;
    const name = sliceName(slice);
    const fits = Math.floor((name.length * (width - 10)) / context.measureText(name).width);
    const ink = LIGHT_LABELS.has(slice.kind) ? "--on-dark" : "--on-light";
    context.fillStyle = this.colour(THEMED_LABELS.has(slice.kind) ? "--ink" : ink);
    const shown = fits >= name.length ? name : `${name.slice(0, Math.max(fits - 1, 0))}…`;
    if (shown.length > 4 || shown === name) {
      context.fillText(shown, left + 5, y + BAR_HEIGHT / 2 + 1, width - 8);
    }
  }
}
