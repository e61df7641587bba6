// The flame graph: each row is a frame as wide as its time, below the row that it lies in.

import { addTooltip, button, html, onWidth, showTooltip } from "./dom.js";
import { percentText } from "./format.js";
import { TOP_MEASURES, rowStanding, rowTitle } from "./top_view.js";

/** @import { TopView } from "./top_view.js" */

const FRAME_HEIGHT = 22;
/** In pixels. */
const NARROWEST_FRAME = 1.5;
const NARROWEST_LABEL = 38;
const NARROWEST_NAMESPACE = 150;
const FLAME_HELP =
  "Click a frame to zoom, and one above it to go back. With the keyboard: arrows move, Enter " +
  "zooms, Escape zooms out, T shows the frame in the timeline.";

/** The legend's words for each colour. */
const FRAME_COLOURS = new Map([
  ["own", "Your code"],
  ["library", "Library"],
  ["range", "Range"],
  ["stage", "Backward pass or graph"],
  ["operator", "Operator"],
  ["work", "Kernel or copy"],
  ["call", "CUDA call"],
  ["host-code", "Host code"],
  ["cause", "Blamed on no code"],
  ["other", "Other"],
]);

/**
 * @typedef {object} FlameSetting
 * @property {TopView} view
 * @property {Figure} figure what the widths are
 * @property {TopColumn[]} columns what is told of a frame
 * @property {Set<TopRow>} [matches]
 */

/** @param {TopRow} row */
function frameColour({ kind, library, name }) {
  if (kind === "backward" || kind === "graph") return "stage";
  if (kind === "caller") return "own";
  if (kind !== "function" && kind !== "line") return FRAME_COLOURS.has(kind) ? kind : "other";
  // Such as "(no line)".
  if (/^\(.*\)$/.test(name)) return "other";
  return library ? "library" : "own";
}

/**
 * @param {FlameSetting} setting
 * @param {TopRow} row
 */
function frameShare({ view, figure }, row) {
  const share = percentText(view.value(row, figure) / view.value(view.total, figure));
  return `${view.text(row, figure)}, ${share} of the ${TOP_MEASURES.get(figure.word)}`;
}

/**
 * @param {FlameSetting} setting
 * @param {TopRow} row
 */
function frameLines(setting, row) {
  const { view, figure, columns } = setting;
  const figures = columns
    .filter((column) => column.whole === figure.whole && view.value(row, column) > 0)
    .map((column) => `${column.title}\u00a0${view.text(row, column).replace(" ", "\u00a0")}`);
  const scope = figure.whole ? "In all" : "Each iteration";
  const lines = [row.name, row.where, row.fullName, frameShare(setting, row)];
  return [...lines.filter(Boolean), `${scope}: ${figures.join(" · ")}`];
}

export class FlameGraph {
  constructor() {
    this.plot = html("div", { class: "flame", role: "group", "aria-label": "Flame graph" });
    this.bar = html("div", "flame-bar");
    this.legend = html("ul", "legend");
    const parts = [this.bar, this.plot, this.legend, html("p", "hint", FLAME_HELP)];
    this.element = html("div", "flame-graph", ...parts);
    /** @type {Map<TopRow, HTMLElement>} each row's, from left to right within a level */
    this.frames = new Map();
    this.width = 0;
    onWidth(this.plot, (width) => {
      this.width = width;
      this.draw();
    });
    addTooltip(this.plot, ({ target }) => {
      const row = this.rowAt(target);
      return row && this.setting ? frameLines(this.setting, row) : [];
    });
    this.plot.addEventListener("click", (event) => {
      this.zoom(this.rowAt(event.target));
      showTooltip(event, []);
    });
    this.plot.addEventListener("keydown", (event) => this.press(event));
  }

  /**
   * The zoom lasts while its row has any of the figure.
   * @param {FlameSetting} setting
   */
  show(setting) {
    const { view, figure } = setting;
    let root = (view === this.setting?.view && this.root) || view.total;
    while (root.parent && view.value(root, figure) === 0) root = root.parent;
    this.setting = setting;
    /** @type {TopRow | undefined} as wide as the graph */
    this.root = root;
    this.draw();
  }

  /** @param {EventTarget | null} target */
  rowAt(target) {
    const frame = target instanceof Element ? target.closest(".frame") : null;
    return this.setting?.view.rows[Number(frame?.getAttribute("data-row") ?? NaN)];
  }

  /** @param {TopRow | undefined} row */
  zoom(row) {
    if (!row) return;
    this.root = row;
    this.draw();
    this.frames.get(row)?.focus({ preventScroll: true });
  }

  draw() {
    const { setting, root } = this;
    if (!setting || !root || this.width === 0) return;
    const { view, figure } = setting;
    const scale = 1 / view.value(root, figure);
    this.frames = new Map();
    /** @type {(row: TopRow, left: number) => void} */
    const place = (row, left) => {
      this.addFrame(setting, row, left, view.value(row, figure) * scale);
      const children = [...row.children].sort(
        (a, b) => rowStanding(a) - rowStanding(b) || view.value(b, figure) - view.value(a, figure),
      );
      for (const child of children) {
        const share = view.value(child, figure) * scale;
        if (share * this.width >= NARROWEST_FRAME) place(child, left);
        left += share;
      }
    };
    for (let above = root.parent; above; above = above.parent) {
      this.addFrame(setting, above, 0, 1).classList.add("above");
    }
    place(root, 0);

    const rows = [...this.frames.keys()];
    const levels = 1 + Math.max(...rows.map(({ depth }) => depth));
    this.plot.style.height = `${levels * FRAME_HEIGHT}px`;
    this.plot.replaceChildren(...this.frames.values());
    const colours = new Set(rows.map(frameColour));
    this.legend.replaceChildren(
      ...[...FRAME_COLOURS]
        .filter(([colour]) => colours.has(colour))
        .map(([colour, words]) => html("li", {}, html("span", `swatch is-${colour}`), words)),
    );
    this.select(setting, root);
  }

  /**
   * @param {FlameSetting} setting
   * @param {TopRow} row
   * @param {number} left as a share of the graph's width
   * @param {number} share likewise
   */
  addFrame(setting, row, left, share) {
    const { matches } = setting;
    const label = `${rowTitle(row)}: ${frameShare(setting, row)}`;
    const frame = html("button", {
      class: `frame is-${frameColour(row)}`,
      tabindex: -1,
      "aria-label": label,
      "data-row": row.index,
    });
    if (share * this.width >= NARROWEST_LABEL) {
      const bare = share * this.width < NARROWEST_NAMESPACE;
      const name = bare ? row.name.replace(/^aten::/, "") : row.name;
      frame.append(html("span", {}, name, row.where && html("small", {}, ` ${row.where}`)));
    }
    if (matches) frame.classList.add(matches.has(row) ? "match" : "unmatched");
    frame.style.top = `${row.depth * FRAME_HEIGHT}px`;
    frame.style.left = `${100 * left}%`;
    frame.style.width = `${100 * share}%`;
    this.frames.set(row, frame);
    return frame;
  }

  /**
   * Makes it the frame that Tab reaches, and that the bar is about.
   * @param {FlameSetting} setting
   * @param {TopRow} row
   */
  select(setting, row) {
    const { view, figure } = setting;
    for (const [other, frame] of this.frames) frame.tabIndex = other === row ? 0 : -1;
    const title = rowTitle(row);
    const told = html("p", { title }, html("strong", {}, title));
    const back = button("Up a level", () => this.zoom(this.root?.parent));
    const all = button("Reset", () => this.zoom(view.total));
    const link = button("Show in the timeline", () => view.showInTimeline(row, figure.word));
    back.disabled = all.disabled = this.root === view.total;
    link.disabled = !view.shownMeasure(row, figure.word);
    const share = html("span", "share", frameShare(setting, row));
    this.bar.replaceChildren(told, share, html("div", "toolbar", back, all, link));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { setting } = this;
    const row = this.rowAt(event.target);
    if (!setting || !row || event.ctrlKey || event.metaKey || event.altKey) return;
    const drawn = [...this.frames.keys()];
    const level = drawn.filter(({ depth }) => depth === row.depth);
    const move = (/** @type {TopRow | undefined} */ next) => {
      if (!next) return;
      this.select(setting, next);
      this.frames.get(next)?.focus();
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      arrowleft: () => move(level[level.indexOf(row) - 1]),
      arrowright: () => move(level[level.indexOf(row) + 1]),
      arrowup: () => move(row.parent),
      arrowdown: () => move(drawn.find(({ parent }) => parent === row)),
      escape: () => this.zoom(this.root?.parent),
      t: () => setting.view.showInTimeline(row, setting.figure.word),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }
}
