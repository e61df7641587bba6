// A view's rows as a tree that can be opened, sorted and filtered. Only what is open is built.

import { button, html } from "./dom.js";
import { countText } from "./format.js";
import { rowStanding, rowTitle } from "./top_view.js";

/** @import { TopView } from "./top_view.js" */

const FIRST_OUTER_ROWS = 12;
const FIRST_INNER_ROWS = 8;
/** Where each row matters, or a filter is on. */
const MANY_ROWS = 200;
/** A row with more of the total than this is open at first. */
const OPEN_SHARE = 0.4;
/** An inner row with less than this of every column waits behind a button. */
const SLIGHT_SHARE = 0.02;
const DEEPEST_INDENT = 14;

/**
 * @typedef {object} TreeSetting
 * @property {TopView} view
 * @property {TopColumn[]} columns those with nothing in them are left out
 * @property {Figure} order until the reader chooses a column
 * @property {string} measure what the timeline shows of a row
 * @property {Set<TopRow>} [matches]
 * @property {boolean} [everyRow] small rows do not wait behind a button
 */

/**
 * Rows with one child each have the same figures, and share a line.
 * @param {TopRow} row
 */
function chainFrom(row) {
  const chain = [row];
  while (row.children.length === 1) chain.push((row = row.children[0]));
  return chain;
}

/**
 * A library's functions are only its way inwards, unless one was looked for.
 * @param {TopRow[]} chain
 * @param {Set<TopRow> | undefined} matches
 */
function chainNames(chain, matches) {
  const isPassage = (/** @type {TopRow} */ row) => row.library && row.kind === "function";
  return chain
    .filter((row, i) => !isPassage(row) || chain[i + 1]?.kind !== "function" || matches?.has(row))
    .flatMap((row, i) => [
      i > 0 && html("span", "where", " › "),
      html(matches?.has(row) ? "mark" : "span", { title: row.fullName }, row.name),
      row.where && html("span", "where", ` ${row.where}`),
    ]);
}

export class TreeTable {
  constructor() {
    this.element = html("div", "table tree-table");
    /** @type {Map<TopRow, boolean>} the reader's choices */
    this.opened = new Map();
    /** @type {Set<TopRow>} those that show all their children */
    this.unpaged = new Set();
    /** @type {{ title: string, reversed: boolean } | undefined} */
    this.sorting = undefined;
  }

  /** @param {TreeSetting} setting */
  show(setting) {
    const { view, matches } = setting;
    if (this.setting?.matches !== matches) this.opened.clear();
    const columns = setting.columns.filter((column) => view.value(view.total, column) > 0);
    this.setting = { ...setting, columns };
    /** @type {Set<TopRow>} */
    this.aboveMatch = new Set();
    for (const match of matches ?? []) {
      for (let row = match.parent; row; row = row.parent) this.aboveMatch.add(row);
    }
    this.draw(this.setting);
  }

  /**
   * @param {TreeSetting} setting
   * @param {string} [focus] the key of the button that gets the focus
   */
  draw(setting, focus) {
    const { view, columns, order } = setting;
    const chosen = columns.find(({ title }) => title === this.sorting?.title);
    const usual = columns.find(({ word, whole }) => word === order.word && whole === order.whole);
    const byName = this.sorting?.title === "";
    const reversed = Boolean((chosen || byName) && this.sorting?.reversed);
    const sortedBy = byName ? "" : (chosen ?? usual)?.title;
    const figure = chosen ?? order;
    /** @type {(a: TopRow, b: TopRow) => number} */
    const larger = (a, b) =>
      byName
        ? rowTitle(a).localeCompare(rowTitle(b), "en", { numeric: true })
        : view.value(b, figure) - view.value(a, figure);
    this.compare = (/** @type {TopRow} */ a, /** @type {TopRow} */ b) =>
      rowStanding(a) - rowStanding(b) || (reversed ? -1 : 1) * larger(a, b);

    /** @type {(title: string, label: string) => HTMLElement} */
    const head = (title, label) => {
      const sort = () => {
        this.sorting = { title, reversed: title === sortedBy && !reversed };
        this.draw(setting, `sort ${title}`);
      };
      const direction = reversed === (title === "") ? "descending" : "ascending";
      const state = { class: title && "number", "aria-sort": title === sortedBy ? direction : "" };
      const control = button(label, sort, { "data-key": `sort ${title}` });
      return html("th", { scope: "col", ...state }, control);
    };
    const heads = [head("", "Name"), ...columns.map(({ title }) => head(title, title)), html("td")];
    const body = html("tbody", {}, this.line(setting, [view.total], 0));
    this.addChildren(setting, body, view.total, 0, !setting.matches);
    const thead = html("thead", {}, html("tr", {}, ...heads));
    this.element.replaceChildren(html("table", {}, thead, body));
    const buttons = [...this.element.querySelectorAll("button")];
    if (focus) buttons.find(({ dataset }) => dataset.key === focus)?.focus({ preventScroll: true });
  }

  /**
   * @param {TreeSetting} setting
   * @param {TopRow} parent
   * @param {boolean} wanted whether all below it pass the filter
   */
  childrenOf({ view, columns, matches }, parent, wanted) {
    return parent.children.filter(
      (row) =>
        (wanted || matches?.has(row) || this.aboveMatch?.has(row)) && view.hasAny(row, columns),
    );
  }

  /**
   * How many of these rows are shown before the reader asks for the rest.
   * @param {TreeSetting} setting
   * @param {TopRow[]} rows
   * @param {number} level
   */
  firstCount({ view, columns, matches, everyRow }, rows, level) {
    if (matches || everyRow) return MANY_ROWS;
    if (level === 0) return FIRST_OUTER_ROWS;
    const matters = (/** @type {TopRow} */ row) =>
      columns.some((each) => view.value(row, each) > SLIGHT_SHARE * view.value(view.total, each));
    return rows.slice(0, FIRST_INNER_ROWS).map(matters).lastIndexOf(true) + 1 || FIRST_INNER_ROWS;
  }

  /**
   * The rows that stand last are always shown, as they can be the largest.
   * @param {TreeSetting} setting
   * @param {HTMLElement} body
   * @param {TopRow} parent
   * @param {number} level
   * @param {boolean} wanted whether all below it pass the filter
   */
  addChildren(setting, body, parent, level, wanted) {
    const children = this.childrenOf(setting, parent, wanted).sort(this.compare);
    const rows = children.filter((row) => rowStanding(row) === 0);
    const first = this.firstCount(setting, rows, level);
    const count = this.unpaged.has(parent) || rows.length <= first + 1 ? rows.length : first;
    const add = (/** @type {TopRow} */ row) => this.addRow(setting, body, row, level, wanted);
    rows.slice(0, count).forEach(add);
    if (count < rows.length) {
      const showAll = () => {
        this.unpaged.add(parent);
        this.draw(setting, `show ${rows[count].index}`);
      };
      const more = button(`Show ${countText(rows.length - count)} more`, showAll, "link");
      const cell = html("td", { colspan: setting.columns.length + 2 }, this.indented(level, more));
      body.append(html("tr", {}, cell));
    }
    children.slice(rows.length).forEach(add);
  }

  /**
   * @param {TreeSetting} setting
   * @param {HTMLElement} body
   * @param {TopRow} row
   * @param {number} level
   * @param {boolean} wanted whether a row above it passes the filter
   */
  addRow(setting, body, row, level, wanted) {
    const { view, order, matches } = setting;
    const chain = chainFrom(row);
    const last = chain[chain.length - 1];
    const inside = wanted || chain.some((link) => matches?.has(link));
    const large = view.value(row, order) > OPEN_SHARE * view.value(view.total, order);
    const open = this.opened.get(last) ?? (matches ? this.aboveMatch?.has(last) : large);
    const opens = this.childrenOf(setting, last, inside).length > 0;
    const line = this.line(setting, chain, level, opens ? Boolean(open) : undefined);
    line.classList.toggle("aside", !inside || rowStanding(row) > 0);
    body.append(line);
    if (open) this.addChildren(setting, body, last, level + 1, inside);
  }

  /**
   * @param {number} level
   * @param {import("./dom.js").Child[]} children
   */
  indented(level, ...children) {
    const box = html("div", "branch", ...children);
    box.style.setProperty("--level", String(Math.min(level, DEEPEST_INDENT)));
    return box;
  }

  /**
   * @param {TreeSetting} setting
   * @param {TopRow[]} chain
   * @param {number} level
   * @param {boolean} [open] undefined for a row that does not open
   */
  line(setting, chain, level, open) {
    const { view, columns, measure, matches } = setting;
    const [row, last] = [chain[0], chain[chain.length - 1]];
    const names = html("span", {}, ...chainNames(chain, matches));
    const toggle = () => {
      this.opened.set(last, !open);
      this.draw(setting, `open ${row.index}`);
    };
    const state = { class: "twig", "aria-expanded": String(open), "data-key": `open ${row.index}` };
    const name = open === undefined ? names : button(names, toggle, state);
    const link =
      row.parent &&
      view.shownMeasure(row, measure) &&
      button("Timeline", () => view.showInTimeline(row, measure), {
        class: "link",
        "aria-label": `Show ${rowTitle(row)} in the timeline`,
        "data-key": `show ${row.index}`,
      });
    return html(
      "tr",
      row.parent ? "" : "total",
      html("th", { scope: "row" }, this.indented(level, name)),
      ...columns.map((column) => html("td", "number", view.text(row, column))),
      html("td", "number", link),
    );
  }
}
