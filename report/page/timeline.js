// The timeline: a strip that can be zoomed, moved and searched, by pointer or by keyboard.

import { describeSlice, isCall, partnerOf } from "./describe.js";
import { button, hideTooltip, html, section } from "./dom.js";
import { clamp, countText, timeText } from "./format.js";
import { CLICK_SLACK, GESTURES_HELP, ZOOM_STEP, listenToGestures } from "./gestures.js";
import { legend } from "./kinds.js";
import { findSlice, isWithin, kindsIn } from "./rows.js";
import { TimelineSearch } from "./search.js";
import { Strip } from "./strip.js";

const SHORTEST_VIEW = 200;
/** Margins are shares of what they stand around, on each side. */
const NARROWEST_MARGIN = 0.1;
const WIDEST_MARGIN = 150;
const INSPECTION_MARGIN = 10;
const JUMP_HINT = "To go there, click this and press J, or use the button below.";

/** @param {TimelineData} data */
function coverageText({ process, complete, typicalCut }) {
  return [
    "Time runs to the right. Threads make CUDA calls, and streams run the work on the GPU.",
    "Stripes mark an idle GPU, and their colour gives the cause.",
    process && `This is ${process}.`,
    !complete &&
      "The trace is large, so the page has an overview of all of it, and every event only around " +
        "a typical iteration, findings and slow iterations (underlined in “Whole trace”). For " +
        "another part use --from and --to; for all of it, --format perfetto.",
    typicalCut && "Even one iteration has too many events, so its end is left to the overview.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Slice} slice */
function stackDetails({ origin }) {
  const places = [];
  for (let frame = origin?.frame; frame; frame = frame.caller) places.push(frame.place);
  if (places.length < 2) return null;
  const summary = html("summary", {}, "Call stack");
  return html("details", "call-stack", summary, html("pre", {}, places.join("\n")));
}

export class Timeline {
  /**
   * @param {TimelineData} data
   * @param {Row[]} rows of events
   * @param {Row[]} phases shown above them
   * @param {number} iteration a typical one's length
   */
  constructor(data, rows, phases, iteration) {
    this.iteration = iteration;
    this.data = data;
    this.rows = rows;
    const all = [...phases, ...rows];
    const scene = { rows: all, view: data.window, zero: 0, timeline: data, jumpHint: JUMP_HINT };
    this.strip = new Strip(scene, "Timeline");
    this.frame = html("div", "view-frame");
    this.status = html("output", "view-status");
    this.details = html("p", { class: "selection", "aria-live": "polite" });
    this.actions = html("div", "selection-actions");
    this.search = new TimelineSearch(this);
    /** The one that the keys step along. */
    this.row = rows.find(({ role }) => role === "calls") ?? rows[0];
    this.label = "";
    /**
     * What the last jump left, to which the next returns: a graph's launch has many partners.
     * @type {Slice | undefined}
     */
    this.left = undefined;
    /**
     * What each of this page's entries in the browser's history showed.
     * @type {Map<number, { view: Span, marks?: Span[], label: string, focus: Element | null }>}
     */
    this.visits = new Map();
    window.addEventListener("popstate", ({ state }) => this.revisit(state));
    listenToGestures(this);
    const inspector = html("div", "inspector", this.details, this.actions);
    // The inspector sticks to the screen's edge, but only within the rows' own box.
    const body = html("div", {}, this.strip.element, inspector);
    const card = html("div", "card", this.toolbar(), this.map(phases), body);
    card.append(legend(kindsIn(rows)), html("p", "hint", GESTURES_HELP));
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
    const detailed = this.data.detail.some(([start, end]) => start < from + length && end > from);
    const overview = detailed ? "" : ", as an overview";
    this.status.textContent = `Showing ${timeText(length)} of ${timeText(whole)}${overview}`;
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
   * @param {Span[] | undefined} marks
   * @param {string} label
   */
  shade(marks, label) {
    this.clear();
    this.label = label;
    this.strip.update({ marks });
    if (!marks) return;
    const pieces = marks.length > 1 && `, in ${countText(marks.length)} pieces`;
    this.details.replaceChildren(html("span", {}, html("strong", {}, "Shaded: "), label, pieces));
  }

  /**
   * Shades the spans, and fits them in the view.
   * @param {Span[]} spans by start, at least one
   * @param {string} label
   */
  mark(spans, label) {
    const [[start]] = spans;
    const end = spans.reduce((latest, span) => Math.max(latest, span[1]), start);
    const length = end - start || 1;
    // One short call means little by itself, so up to an iteration is shown around it.
    const around = spans.length > 1 ? 0 : Math.min(this.iteration / 2, WIDEST_MARGIN * length);
    const [from, to] = this.data.detail.find((part) => part[0] <= start && end <= part[1]) ?? [
      start,
      end,
    ];
    const least = NARROWEST_MARGIN * length;
    this.show([start - clamp(around, least, start - from), end + clamp(around, least, to - end)]);
    this.shade(spans, label);
  }

  /** A state for the browser's history. */
  remember() {
    const { view, marks } = this.strip.scene;
    const visit = Math.random();
    this.visits.set(visit, { view, marks, label: this.label, focus: document.activeElement });
    return visit;
  }

  /**
   * The browser restores the page's scrolling by itself.
   * @param {number} state
   */
  revisit(state) {
    const visit = this.visits.get(state);
    if (!visit) return;
    this.show(visit.view);
    this.shade(visit.marks, visit.label);
    if (visit.focus instanceof HTMLElement) visit.focus.focus({ preventScroll: true });
  }

  /**
   * Shades every span, and takes the reader to them. Back returns.
   * @param {Span[]} spans by start; with none, nothing happens
   * @param {string} label
   */
  highlight = (spans, label) => {
    if (spans.length === 0) return;
    history.replaceState(this.remember(), "");
    this.mark(spans, label);
    this.strip.canvas.focus({ preventScroll: true });
    history.pushState(this.remember(), "");
    this.element.scrollIntoView();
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
    this.row = slice?.row ?? this.row;
    const [title, ...rest] = slice ? describeSlice(slice) : [];
    this.details.replaceChildren(html("strong", {}, title), ["", ...rest].join(" · "));
    const words = slice && partnerOf(slice) && `Go to its ${isCall(slice) ? "GPU work" : "launch"}`;
    const jump = words ? button(words, () => this.jump(), { "aria-keyshortcuts": "J" }) : null;
    const actions = [jump, slice && stackDetails(slice)];
    this.actions.replaceChildren(...actions.filter((action) => action instanceof Node));
  }

  clear() {
    this.select(undefined);
    this.search.clear();
  }

  /** @param {Slice | undefined} slice */
  goTo(slice) {
    if (!slice) return;
    this.select(slice);
    if (!isWithin(slice, this.view)) this.pan(slice.start - (this.view[0] + this.view[1]) / 2);
  }

  /**
   * Goes to it, and zooms in if it is too narrow to see.
   * @param {Slice} slice
   */
  inspect(slice) {
    if (slice.end - slice.start < this.strip.duration(CLICK_SLACK)) {
      this.showAround([slice.start, slice.end], INSPECTION_MARGIN);
    }
    this.goTo(slice);
  }

  /** From the selected launch to its GPU work, or back. */
  jump() {
    const { selected } = this.strip.scene;
    if (!selected?.link) return;
    const returns = isCall(selected) && this.left?.link === selected.link && !isCall(this.left);
    const partner = returns ? this.left : partnerOf(selected);
    this.left = selected;
    this.strip.hover(undefined);
    hideTooltip();
    this.goTo(partner);
    this.strip.canvas.focus({ preventScroll: true });
  }

  /** @param {number} direction */
  stepAlong(direction) {
    const { slices } = this.row;
    const { selected } = this.strip.scene;
    const at = selected ? slices.indexOf(selected) : -1;
    this.goTo(slices[at < 0 ? findSlice(slices, this.view[0]) : at + direction]);
  }

  /** @param {number} direction */
  stepAcross(direction) {
    const { rows, selected } = this.strip.scene;
    this.row = rows[clamp(rows.indexOf(this.row) + (selected ? direction : 0), 0, rows.length - 1)];
    const { slices } = this.row;
    const time = Math.max(selected?.start ?? 0, this.view[0]);
    this.goTo(slices[findSlice(slices, time)] ?? slices.at(-1));
  }

  toolbar() {
    return html(
      "div",
      "toolbar",
      ...this.search.elements,
      this.status,
      button("−", () => this.zoom(ZOOM_STEP), { "aria-label": "Zoom out" }),
      button("+", () => this.zoom(1 / ZOOM_STEP), { "aria-label": "Zoom in" }),
      button("Show all", () => this.show(this.data.window)),
    );
  }

  /**
   * The first GPU over the whole window, with a frame around what the strip shows.
   * @param {Row[]} phases
   */
  map(phases) {
    const { window: whole, detail, complete } = this.data;
    const device = this.rows.find(({ role }) => role === "device") ?? this.rows[0];
    const rows = [
      ...phases.map((row) => ({ ...row, name: "" })),
      { ...device, name: "Whole trace", opens: false },
    ];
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
}
