// The timeline's search box.

import { isCall, sliceName } from "./describe.js";
import { button, html } from "./dom.js";
import { countText } from "./format.js";
import { byStart } from "./rows.js";

/** @import { Timeline } from "./timeline.js" */

/** The rows that are searched, and what one and several of their slices are. */
const SEARCHED = {
  ranges: ["range", "ranges"],
  operators: ["operator", "operators"],
  calls: ["call", "calls"],
  stream: ["on the GPU", "on the GPU"],
};

/**
 * A slice matches by its own words, its operator, or any function or line on its stack.
 * @param {string} wanted in lower case
 * @returns {(slice: Slice) => boolean}
 */
function sliceMatcher(wanted) {
  /** @type {Map<string, boolean>} */
  const known = new Map();
  const has = (text = "") => {
    if (!known.has(text)) known.set(text, text.toLowerCase().includes(wanted));
    return known.get(text) === true;
  };
  /** @type {Map<Origin, boolean>} */
  const origins = new Map();
  const comesFrom = (/** @type {Origin} */ origin) => {
    if (!origins.has(origin)) {
      let found = [origin.operator, origin.line, origin.inner, origin.backward].some(has);
      for (let at = origin.frame; at && !found; at = at.caller) found = has(at.place);
      origins.set(origin, found);
    }
    return origins.get(origin) === true;
  };
  return (slice) =>
    has(sliceName(slice)) ||
    (!isCall(slice) && has(slice.about)) ||
    (slice.origin !== undefined && comesFrom(slice.origin));
}

/**
 * `: 400 calls, 200 on the GPU`; nothing where all are of one sort.
 * @param {Slice[]} hits
 */
function sortsText(hits) {
  const parts = Object.entries(SEARCHED)
    .map(([role, nouns]) => ({ nouns, count: hits.filter(({ row }) => row?.role === role).length }))
    .filter(({ count }) => count > 0)
    .map(({ nouns, count }) => `${countText(count)} ${nouns[Number(count > 1)]}`);
  return parts.length > 1 ? `: ${parts.join(", ")}` : "";
}

export class TimelineSearch {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.scope = timeline.data.complete ? "" : " in the detailed parts";
    const placeholder = "Find a kernel, operator, function or line";
    this.input = html("input", { type: "search", placeholder, "aria-label": placeholder });
    this.found = html("output", "found");
    /** @type {Slice[]} */
    this.hits = [];
    this.hit = -1;
    this.input.addEventListener("input", () => this.run());
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
      if (event.key === "Escape") this.clear();
    });
    const next = button("Next", () => this.step(1), { "aria-label": "Next match" });
    this.elements = [this.input, next, this.found];
  }

  run() {
    const { rows, strip } = this.timeline;
    const wanted = this.input.value.trim().toLowerCase();
    const matches = sliceMatcher(wanted);
    const searched = wanted ? rows.filter(({ role }) => role in SEARCHED) : [];
    this.hits = searched.flatMap((row) => row.slices.filter(matches)).sort(byStart);
    this.hit = -1;
    strip.update({ matches: this.hits.length > 0 ? new Set(this.hits) : undefined });
    this.found.textContent =
      wanted && `${countText(this.hits.length)} found${this.scope}${sortsText(this.hits)}`;
  }

  clear() {
    this.input.value = "";
    this.run();
  }

  /** @param {number} direction */
  step(direction) {
    const { view } = this.timeline;
    const count = this.hits.length;
    if (count === 0) return;
    const nearest = this.hits.findIndex((slice) => slice.end >= view[0]);
    this.hit = this.hit < 0 ? Math.max(nearest, 0) : (this.hit + direction + count) % count;
    this.timeline.inspect(this.hits[this.hit]);
    this.found.textContent = `${countText(this.hit + 1)} of ${countText(count)}${this.scope}`;
  }
}
