// Named rows on one axis of time: the timeline, a finding's pictures and a spike are all strips.

import { describeSlice, partnerOf } from "./describe.js";
import { addTooltip, html, onWidth } from "./dom.js";
import { percentText, timeText } from "./format.js";
import { kindOf } from "./kinds.js";
import { AXIS_HEIGHT, Painter, ROW_HEIGHT } from "./painter.js";
import { hasDetail, isWithin, slicesWithin } from "./rows.js";

/** How far the pointer may miss a slice, in pixels. */
const REACH = 3;

/** @param {Row} row */
function rowLabel({ role, name, opens }) {
  const text = {
    ranges: name && "NVTX ranges",
    phases: name,
    operators: "Operators",
    device: name.split(":")[0],
    calls: name,
    stream: name,
  }[role];
  const label = html(
    "div",
    { class: `row-name ${role}${opens ? " opens" : ""}`, title: name },
    text,
  );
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
    // A launch's work is marked on the rows below it.
    const onCalls = (/** @type {MouseEvent} */ event) => this.rowAt(event)?.role === "calls";
    addTooltip(this.canvas, (event) => this.describeAt(event), onCalls);
    this.canvas.addEventListener("pointermove", (event) => this.hover(this.sliceAt(event)));
    this.canvas.addEventListener("pointerleave", () => this.hover(undefined));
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

  /** @param {Slice | undefined} slice */
  hover(slice) {
    const hovered = slice?.link && slice;
    if (hovered !== this.scene.hovered) this.update({ hovered });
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
    const { timeline, view, jumpHint } = this.scene;
    const partner = slice && partnerOf(slice);
    const hint = jumpHint && partner && !isWithin(partner, view) ? [jumpHint] : [];
    if (slice) return [...describeSlice(slice), ...hint];
    const time = this.timeAt(event);
    if (!timeline || hasDetail(timeline, time)) return [];
    const bucket = Math.floor((time - timeline.window[0]) / timeline.bucket);
    const shares = Object.entries(this.rowAt(event)?.overview ?? {})
      .filter(([, buckets]) => buckets[bucket] > 0)
      .map(([kind, buckets]) => `${kindOf(kind).name}: ${percentText(buckets[bucket] / 100)}`);
    return shares.length > 0 ? [`Overview of ${timeText(timeline.bucket)}`, ...shares] : [];
  }
}
