// Tables that sort by any column.

import { button, html } from "./dom.js";
import { countText } from "./format.js";

export const NOTHING = "–";
const FIRST_ROWS = 10;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(item: T) => number | string} value numbers sort largest first, and stand on the right
 * @property {(item: T) => Node | string} [show]
 */

/**
 * @param {number | string} a
 * @param {number | string} b
 */
function compareValues(a, b) {
  return typeof a === "number" ? Number(b) - a : a.localeCompare(String(b));
}

/**
 * @template T
 * @param {T[]} items at least one
 * @param {Column<T>[]} offered those with nothing in them are left out
 */
export function sortableTable(items, offered) {
  const columns = offered.filter(({ value, show = value }) =>
    items.some((item) => show(item) !== "" && show(item) !== NOTHING),
  );
  const classes = columns.map(({ value }) => (typeof value(items[0]) === "number" ? "number" : ""));
  const rows = items.map((item) => {
    const cells = columns.map(({ value, show }, i) =>
      html("td", classes[i], show ? show(item) : String(value(item))),
    );
    return { item, element: html("tr", {}, ...cells) };
  });
  const body = html("tbody");
  let shown = FIRST_ROWS;
  const refill = () => body.replaceChildren(...rows.slice(0, shown).map(({ element }) => element));

  const heads = columns.map(({ title, value }, i) => {
    const sort = () => {
      const natural = classes[i] ? "descending" : "ascending";
      const reversed = heads[i].getAttribute("aria-sort") === natural;
      rows.sort((a, b) => (reversed ? -1 : 1) * compareValues(value(a.item), value(b.item)));
      for (const head of heads) head.removeAttribute("aria-sort");
      const opposite = classes[i] ? "ascending" : "descending";
      heads[i].setAttribute("aria-sort", reversed ? opposite : natural);
      refill();
    };
    return html("th", { scope: "col", class: classes[i] }, button(title, sort));
  });
  const more = button(`Show all ${countText(items.length)}`, () => {
    shown = items.length;
    more.remove();
    refill();
  });
  refill();
  const table = html("table", {}, html("thead", {}, html("tr", {}, ...heads)), body);
  return html("div", "table", table, items.length > FIRST_ROWS && more);
}
