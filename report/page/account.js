// Where the time goes, as the GPU saw it.

import { addTooltip, html } from "./dom.js";
import { percentText, sentence, sum, timeText } from "./format.js";
import { kindOf, swatch } from "./kinds.js";

/** Parts of less than this share one row. */
const NEGLIGIBLE = 0.01;

/** @param {Part[]} parts */
export function totalTime(parts) {
  return sum(parts.map(({ time }) => time));
}

/**
 * @param {Part[]} parts
 * @param {number} full the time that the whole width stands for
 */
export function accountBar(parts, full = totalTime(parts)) {
  const total = totalTime(parts);
  const words = parts.map(({ label, time }) => `${label} ${timeText(time)}`).join(", ");
  const bar = html("div", { class: "account-bar", role: "img", "aria-label": words });
  bar.style.width = `${(100 * total) / full}%`;
  for (const { label, cause, time } of parts.filter((part) => part.time > 0)) {
    const piece = swatch(cause, kindOf(cause).idle ? "piece" : "piece work");
    const share = percentText(time / total);
    piece.style.flexGrow = String((1000 * time) / total);
    piece.append(html("span", {}, label, html("span", "share", ` ${share}`)));
    addTooltip(piece, () => [label, `${timeText(time)}, ${share}`, kindOf(cause).meaning]);
    bar.append(piece);
  }
  return bar;
}

/**
 * @param {HTMLElement} key
 * @param {string} label
 * @param {number} time
 * @param {number} total
 * @param {string} meaning
 */
function accountRow(key, label, time, total, meaning) {
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, key, label),
    html("td", "number", timeText(time)),
    html("td", "number", percentText(time / total)),
    html("td", "meaning", meaning),
  );
}

/** @param {Verdict} verdict */
export function accountCard({ scope, parts }) {
  const total = totalTime(parts);
  if (total <= 0) return null;
  const tiny = parts.filter(({ time }) => time < NEGLIGIBLE * total);
  const gathered = tiny.length > 1 ? tiny : [];
  const rows = parts
    .filter((part) => !gathered.includes(part))
    .map(({ label, cause, time }) =>
      accountRow(swatch(cause), label, time, total, kindOf(cause).meaning),
    );
  if (gathered.length > 0) {
    const list = gathered.map(({ label, time }) => `${label} ${timeText(time)}`).join(", ");
    rows.push(
      accountRow(html("span", "swatch"), "the rest", totalTime(gathered), total, sentence(list)),
    );
  }
  return html(
    "div",
    "card account",
    html("h2", {}, `${scope}, as the GPU sees it: ${timeText(total)}`),
    accountBar(parts),
    html("table", {}, html("tbody", {}, ...rows)),
  );
}
