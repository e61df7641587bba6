// What the SVG charts share: a frame with two scales, redrawn for each width.

import { html, onWidth, svg } from "./dom.js";
import { clamp } from "./format.js";

const CHART_MARGIN = { left: 56, right: 18, top: 16, bottom: 26 };

/**
 * @typedef {object} Axis
 * @property {number} low
 * @property {number} high
 * @property {boolean} [byRatio]
 * @property {(pixels: number) => number[]} ticks
 * @property {(value: number) => string} text
 */
/** @typedef {(value: number) => number} Scale */

/**
 * Values beyond the axis are put on its edge.
 * @param {Axis} axis
 * @param {number} from
 * @param {number} to
 * @returns {Scale}
 */
function makeScale({ low, high, byRatio }, from, to) {
  const warp = byRatio ? Math.log : Number;
  const range = warp(high) - warp(low) || 1;
  return (value) => from + ((warp(clamp(value, low, high)) - warp(low)) / range) * (to - from);
}

/**
 * The powers of ten from `low` to `high`, and where they are few, three times each too.
 * @param {number} low
 * @param {number} high
 */
export function ratioTicks(low, high) {
  const values = [];
  for (let power = 10 ** Math.floor(Math.log10(low)); power <= high; power *= 10) {
    values.push(power, ...(high / low < 200 ? [3 * power] : []));
  }
  return values.filter((value) => value >= low && value <= high);
}

/**
 * @param {string} title
 * @param {number} height
 * @param {Axis} across
 * @param {Axis} up
 * @param {(x: Scale, y: Scale, root: SVGSVGElement) => SVGElement[]} draw
 */
export function chart(title, height, across, up, draw) {
  const holder = html("div", "chart");
  holder.style.height = `${height}px`;
  onWidth(holder, (width) => {
    const { left, top } = CHART_MARGIN;
    const [right, bottom] = [width - CHART_MARGIN.right, height - CHART_MARGIN.bottom];
    const [x, y] = [makeScale(across, left, right), makeScale(up, bottom, top)];
    const root = svg("svg", { width, height, role: "group", "aria-label": title });
    for (const value of up.ticks(bottom - top)) {
      root.append(
        svg("path", { class: "grid", d: `M${left},${y(value)}H${right}` }),
        svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, up.text(value)),
      );
    }
    for (const value of across.ticks(right - left)) {
      const at = { x: x(value), y: bottom + 18, "text-anchor": "middle" };
      root.append(svg("text", at, across.text(value)));
    }
    root.append(svg("path", { class: "axis", d: `M${left},${bottom}H${right}` }));
    root.append(...draw(x, y, root));
    holder.replaceChildren(root);
  });
  return html("figure", {}, html("figcaption", {}, title), holder);
}
