// The timeline: a strip that can be zoomed, moved and searched, by pointer or by keyboard.

import { button, html, section } from "./dom.js";
import { clamp, countText, timeText } from "./format.js";
import { legend } from "./kinds.js";
import { sliceName } from "./painter.js";
import { byStart, findSlice, kindsIn } from "./rows.js";
import { Strip, describeSlice } from "./strip.js";

const SHORTEST_VIEW = 200;
const WIDEST_MARGIN = 150;
const SEVERAL_MARGIN = 0.1;
const ZOOM_STEP = 2;
const PAN_SHARE = 0.2;
const WHEEL_ZOOM = 1 / 400;
/** A wheel that was turning just before it reached the timeline is scrolling the page. */
const SCROLL_PAUSE_MS = 300;
const CLICK_SLACK = 4;
const KEYS_HELP =
  "Scroll to zoom, drag to move, click for details. With the keyboard: + and − zoom, ← and → " +
  "move, 0 shows all, ↑ and ↓ choose a row, N and P step along it.";

/** @param {TimelineData} data */
function coverageText({ process, complete, leftOut }) {
  return [
    "Time runs to the right. Threads make CUDA calls, and streams run the work on the GPU.",
    "Stripes mark an idle GPU, and their colour gives the cause.",
    process && `This is ${process}.`,
    !complete &&
      "The trace is large, so the page has an overview of all of it, and every event only around " +
        "findings and slow iterations (underlined in the top bar). For another part use --from " +
        "and --to; for all of it, --format perfetto.",
    leftOut > 0 && `The ${countText(leftOut)} quietest rows are left out.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export class Timeline {
  /**
   * @param {TimelineData} data
   * @param {Row[]} rows
   * @param {number} iteration a typical one's length
   */
  constructor(data, rows, iteration) {
    this.iteration = iteration;
    this.data = data;
    this.rows = rows;
    this.strip = new Strip({ rows, view: data.window, zero: 0, timeline: data }, "Timeline");
    this.frame = html("div", "view-frame");
    this.status = html("output", "view-status");
    this.details = html("p", { class: "selection", "aria-live": "polite" });
    this.found = html("output", "found");
    /** @type {Slice[]} */
    this.hits = [];
    this.hit = -1;
    this.row = 0;
    this.listenToPointer();
    this.listenToWheel();
    this.listenToKeys();
    const card = html("div", "card", this.toolbar(), this.map(), this.strip.element, this.details);
    card.append(legend(kindsIn(rows)), html("p", "hint", KEYS_HELP));
    this.element = section("timeline", "Timeline", coverageText(data), card);
    this.show(data.window);
  }

  get view() {
    return this.strip.scene.view;
  }

  /** @param {Span} span */
  show([start, end]) {
    const [first, last] = this.data.window;
    const whole = Math.max(last - first, SHORTEST_VIEW);
    const length = clamp(end - start, SHORTEST_VIEW, whole);
    const from = clamp((start + end - length) / 2, first, first + whole - length);
    this.strip.update({ view: [from, from + length] });
    this.frame.style.left = `${(100 * (from - first)) / whole}%`;
    this.frame.style.width = `${(100 * length) / whole}%`;
    this.status.textContent = `Showing ${timeText(length)} of ${timeText(whole)}`;
    Object.assign(this.status.dataset, { from, to: from + length });
  }

  /**
   * @param {Span} span
   * @param {number} margin on each side, as a share of the span
   */
  showAround([start, end], margin) {
    this.show([start - margin * (end - start), end + margin * (end - start)]);
  }

  /**
   * Shades the spans, and fits them in the view.
   * @param {Span[]} spans by start, at least one
   * @param {string} label
   */
  mark(spans, label) {
    const end = spans.reduce((latest, span) => Math.max(latest, span[1]), -Infinity);
    const length = end - spans[0][0] || 1;
    // One short call means little by itself, so up to an iteration is shown around it.
    const margin = clamp(this.iteration / length / 2, 1, WIDEST_MARGIN);
    const several = spans.length > 1;
    this.showAround([spans[0][0], end], several ? SEVERAL_MARGIN : margin);
    this.strip.update({ marks: spans, selected: undefined });
    const times = several && `, ${countText(spans.length)} times`;
    this.details.replaceChildren(html("span", {}, html("strong", {}, "Shaded: "), label, times));
  }

  /**
   * Shades every span, and takes the reader to them.
   * @param {Span[]} spans by start; with none, nothing happens
   * @param {string} label
   */
  highlight = (spans, label) => {
    if (spans.length === 0) return;
    this.mark(spans, label);
    this.element.scrollIntoView();
    this.strip.canvas.focus({ preventScroll: true });
  };

  /** @type {Reveal} */
  reveal = (span, label) => this.highlight([span], label);

  /** @param {number} factor above 1 zooms out */
  zoom(factor, around = (this.view[0] + this.view[1]) / 2) {
    const [start, end] = this.view;
    const scale = Math.max(factor, SHORTEST_VIEW / (end - start));
    this.show([around - (around - start) * scale, around + (end - around) * scale]);
  }

  /** @param {number} time */
  pan(time) {
    this.show([this.view[0] + time, this.view[1] + time]);
  }

  /** @param {Slice | undefined} slice */
  select(slice) {
    this.strip.update({ selected: slice });
    const [title, ...rest] = slice ? describeSlice(slice) : [];
    this.details.replaceChildren(html("strong", {}, title), ["", ...rest].join(" · "));
  }

  /** @param {Slice | undefined} slice */
  goTo(slice) {
    if (!slice) return;
    this.select(slice);
    const [start, end] = this.view;
    if (slice.end < start || slice.start > end) this.pan(slice.start - (start + end) / 2);
  }

  /** @param {number} direction */
  stepAlong(direction) {
    const { slices } = this.rows[this.row];
    const { selected } = this.strip.scene;
    const at = selected ? slices.indexOf(selected) : -1;
    this.goTo(slices[at < 0 ? findSlice(slices, this.view[0]) : at + direction]);
  }

  /** @param {number} direction */
  stepAcross(direction) {
    const { selected } = this.strip.scene;
    this.row = clamp(this.row + (selected ? direction : 0), 0, this.rows.length - 1);
    const { slices } = this.rows[this.row];
    this.goTo(slices[findSlice(slices, selected?.start ?? this.view[0])] ?? slices.at(-1));
  }

  /** @param {string} query */
  search(query) {
    const wanted = query.trim().toLowerCase();
    const matches = (/** @type {Slice} */ slice) =>
      `${sliceName(slice)}\n${slice.about}`.toLowerCase().includes(wanted);
    const rows = wanted ? this.rows.filter(({ role }) => role !== "device") : [];
    this.hits = rows.flatMap((row) => row.slices.filter(matches)).sort(byStart);
    this.hit = -1;
    this.strip.update({ matches: wanted ? new Set(this.hits) : undefined });
    this.found.textContent = wanted && `${countText(this.hits.length)} found`;
  }

  /** @param {number} direction */
  nextHit(direction) {
    const count = this.hits.length;
    if (count === 0) return;
    const nearest = this.hits.findIndex((slice) => slice.end >= this.view[0]);
    this.hit = this.hit < 0 ? Math.max(nearest, 0) : (this.hit + direction + count) % count;
    const slice = this.hits[this.hit];
    if (slice.end - slice.start < this.strip.duration(CLICK_SLACK)) {
      this.showAround([slice.start, slice.end], 10);
    }
    this.goTo(slice);
    this.found.textContent = `${countText(this.hit + 1)} of ${countText(count)}`;
  }

  toolbar() {
    const placeholder = "Find a kernel, call, file or range";
    const input = html("input", { type: "search", placeholder, "aria-label": placeholder });
    input.addEventListener("input", () => this.search(input.value));
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.nextHit(event.shiftKey ? -1 : 1);
    });
    return html(
      "div",
      "toolbar",
      input,
      button("Next", () => this.nextHit(1), { "aria-label": "Next match" }),
      this.found,
      this.status,
      button("−", () => this.zoom(ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Show all", () => this.show(this.data.window)),
    );
  }

  /** The first GPU over the whole window, with a frame around what the strip shows. */
  map() {
    const { window: whole, detail, complete } = this.data;
    const device = this.rows.find(({ role }) => role === "device") ?? this.rows[0];
    const rows = [{ ...device, name: "Whole trace" }];
    const map = new Strip({ rows, view: whole, timeline: this.data }, "The whole trace");
    for (const [start, end] of complete ? [] : detail) {
      const line = html("div", "has-detail");
      line.style.left = `${(100 * (start - whole[0])) / (whole[1] - whole[0])}%`;
      line.style.width = `${(100 * (end - start)) / (whole[1] - whole[0])}%`;
      map.plot.append(line);
    }
    const follow = (/** @type {PointerEvent} */ event) => {
      if (event.buttons) this.pan(map.timeAt(event) - (this.view[0] + this.view[1]) / 2);
    };
    map.canvas.addEventListener("pointerdown", follow);
    map.canvas.addEventListener("pointermove", follow);
    map.plot.append(this.frame);
    map.element.classList.add("map");
    return map.element;
  }

  listenToPointer() {
    const { strip } = this;
    let [pressedAt, lastX] = [0, 0];
    strip.canvas.addEventListener("pointerdown", (event) => {
      pressedAt = lastX = event.clientX;
      strip.canvas.setPointerCapture(event.pointerId);
    });
    strip.canvas.addEventListener("pointermove", (event) => {
      if (!strip.canvas.hasPointerCapture(event.pointerId)) return;
      this.pan(strip.duration(lastX - event.clientX));
      lastX = event.clientX;
    });
    strip.canvas.addEventListener("click", (event) => {
      const row = strip.rowAt(event);
      if (!row || Math.abs(event.clientX - pressedAt) > CLICK_SLACK) return;
      this.row = this.rows.indexOf(row);
      this.select(strip.sliceAt(event));
    });
    strip.canvas.addEventListener("dblclick", (event) => {
      const slice = strip.sliceAt(event);
      if (slice) this.showAround([slice.start, slice.end], 0.5);
    });
  }

  listenToWheel() {
    const { strip } = this;
    let scrolledAt = -Infinity;
    const onWheel = (/** @type {WheelEvent} */ event) => {
      if (event.target !== strip.canvas || event.timeStamp - scrolledAt < SCROLL_PAUSE_MS) {
        scrolledAt = event.timeStamp;
        return;
      }
      event.preventDefault();
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(strip.duration(event.deltaX));
      else this.zoom(Math.exp(event.deltaY * WHEEL_ZOOM), strip.timeAt(event));
    };
    window.addEventListener("wheel", onWheel, { passive: false });
  }

  listenToKeys() {
    const stride = () => PAN_SHARE * (this.view[1] - this.view[0]);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.zoom(1 / ZOOM_STEP),
      "=": () => this.zoom(1 / ZOOM_STEP),
      "-": () => this.zoom(ZOOM_STEP),
      0: () => this.show(this.data.window),
      arrowleft: () => this.pan(-stride()),
      arrowright: () => this.pan(stride()),
      arrowup: () => this.stepAcross(-1),
      arrowdown: () => this.stepAcross(1),
      n: () => this.stepAlong(1),
      p: () => this.stepAlong(-1),
      escape: () => this.select(undefined),
    };
    const { canvas } = this.strip;
    canvas.tabIndex = 0;
    canvas.setAttribute("role", "application");
    canvas.addEventListener("keydown", (event) => {
      const action = actions[event.key.toLowerCase()];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }
}
