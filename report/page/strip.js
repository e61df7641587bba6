// Named rows on one axis of time: the timeline, a finding's pictures and a spike are all strips.

import { addTooltip, html, onWidth } from "./dom.js";
import { bytesText, percentText, timeText } from "./format.js";
import { kindOf } from "./kinds.js";
import { AXIS_HEIGHT, Painter, ROW_HEIGHT, sliceName } from "./painter.js";
import { hasDetail, slicesWithin } from "./rows.js";

/** How far the pointer may miss a slice, in pixels. */
const REACH = 3;

/**
 * @param {Slice} slice
 * @returns {string[]}
 */
export function describeSlice(slice) {
  const { kind, label, about = "", amount = 0 } = slice;
  const lines = [sliceName(slice), timeText(slice.end - slice.start)];
  if (kindOf(kind).idle) {
    const next = kind === "cuda-call" ? "In" : "Leads up to";
    return [...lines, kindOf(kind).meaning, label && `${next} ${label} ${about}`].filter(Boolean);
  }
  const onHost = kind === "call" || kind === "wait";
  if (amount > 0 && onHost) lines[1] += `, of which ${timeText(amount)} waiting for the GPU`;
  else if (amount > 0) lines[1] += `, ${bytesText(amount)}`;
  else if (kind === "wait") lines[1] += ", waiting for the GPU";
  return [...lines, ...about.split("\n")].filter(Boolean);
}

/** @param {Row} row */
function rowLabel({ role, name }) {
  const text = {
    ranges: name && "NVTX ranges",
    device: name.split(":")[0],
    calls: name,
    stream: name,
  }[role];
  const label = html("div", { class: `row-name ${role}`, title: name }, text);
  label.style.lineHeight = label.style.height = `${ROW_HEIGHT}px`;
  return label;
}

export class Strip {
  /**
   * @param {Scene} scene
   * @param {string} description for those who cannot see it
   */
  constructor(scene, description) {
    this.scene = scene;
    this.top = scene.zero === undefined ? 0 : AXIS_HEIGHT;
    this.canvas = html("canvas", { role: "img", "aria-label": description });
    this.canvas.style.height = `${this.top + scene.rows.length * ROW_HEIGHT}px`;
    const names = html("div", "row-names", ...scene.rows.map(rowLabel));
    names.style.paddingTop = `${this.top}px`;
    this.plot = html("div", "plot", this.canvas);
    this.element = html("div", "strip", names, this.plot);
    this.pending = false;
    onWidth(this.plot, () => this.paint());
    addTooltip(this.canvas, (event) => this.describeAt(event));
    this.canvas.addEventListener("themechange", () => this.paint());
  }

  paint() {
    if (this.canvas.clientWidth > 0) new Painter(this.canvas, this.scene).paint();
  }

  /** @param {Partial<Scene>} changes */
  update(changes) {
    Object.assign(this.scene, changes);
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.paint();
    });
  }

  /** @param {number} pixels */
  duration(pixels) {
    return (pixels / this.canvas.clientWidth) * (this.scene.view[1] - this.scene.view[0]);
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const left = this.canvas.getBoundingClientRect().left;
    return this.scene.view[0] + this.duration(event.clientX - left);
  }

  /**
   * @param {MouseEvent} event
   * @returns {Row | undefined}
   */
  rowAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top - this.top;
    return this.scene.rows[Math.floor(y / ROW_HEIGHT)];
  }

  /**
   * @param {MouseEvent} event
   * @returns {Slice | undefined}
   */
  sliceAt(event) {
    const [row, time, reach] = [this.rowAt(event), this.timeAt(event), this.duration(REACH)];
    if (!row || time > (this.scene.until?.time ?? Infinity)) return undefined;
    return (
      slicesWithin(row, [time, time]).at(-1) ?? slicesWithin(row, [time - reach, time + reach])[0]
    );
  }

  /** @param {MouseEvent} event */
  describeAt(event) {
    const slice = this.sliceAt(event);
    if (slice) return describeSlice(slice);
    const { timeline } = this.scene;
    const time = this.timeAt(event);
    if (!timeline || hasDetail(timeline, time)) return [];
    const bucket = Math.floor((time - timeline.window[0]) / timeline.bucket);
    const shares = Object.entries(this.rowAt(event)?.overview ?? {})
      .filter(([, buckets]) => buckets[bucket] > 0)
      .map(([kind, buckets]) => `${kindOf(kind).name}: ${percentText(buckets[bucket] / 100)}`);
    return shares.length > 0 ? [`Overview of ${timeText(timeline.bucket)}`, ...shares] : [];
  }
}
