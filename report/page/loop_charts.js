// A loop's time per iteration, and its histogram.

import { chart, ratioTicks } from "./chart.js";
import { addTooltip, svg } from "./dom.js";
import { countText, ticks, timeText } from "./format.js";

/** @import { Axis, Scale } from "./chart.js" */

const LOOP_CHART_HEIGHT = 210;
/** Spikes that stand higher than this over the median get a logarithmic axis. */
const TALL_SPIKE = 15;

/**
 * @param {number} low
 * @param {number} high
 * @param {boolean} byRatio
 * @param {number} spacing of ticks, in pixels
 * @returns {Axis}
 */
function timeAxis(low, high, byRatio, spacing) {
  return {
    low,
    high,
    byRatio,
    ticks: (pixels) => (byRatio ? ratioTicks(low, high) : ticks(low, high, pixels / spacing)),
    text: (time) => timeText(time, 5),
  };
}

/**
 * @param {number} high
 * @param {number} spacing
 * @returns {Axis}
 */
function countAxis(high, spacing) {
  return { low: 0, high, ticks: (pixels) => ticks(0, high, pixels / spacing), text: countText };
}

/**
 * Whether the host finished some iterations far sooner than the GPU could have run them.
 * @param {Loop} loop
 * @param {Series} series
 */
export function runsAhead({ paced, gpuTime }, { columns }) {
  return !paced && columns.filter(({ time }) => time < 0.8 * gpuTime).length > 1;
}

/**
 * Warm-up can be far slower than any spike, so it does not set the scale.
 * @param {Loop} loop
 * @param {Series} series
 */
function iterationAxis(loop, series) {
  const { histogram } = series;
  const levels = [loop.deadline, runsAhead(loop, series) ? loop.gpuTime : 0];
  const high = 1.1 * Math.max(histogram.most, loop.spikes[0]?.time ?? 0, ...levels);
  const byRatio = high > TALL_SPIKE * loop.p50;
  const low = byRatio ? Math.max(1, Math.min(histogram.least, loop.deadline || Infinity) / 2) : 0;
  return timeAxis(low, high, byRatio, 36);
}

/**
 * @param {Spike} spike
 * @param {number} cx
 * @param {number} cy
 */
function spikeMarker(spike, cx, cy) {
  return svg("circle", { class: "spike", cx, cy, r: 5, "data-index": spike.index });
}

/**
 * @param {Loop} loop
 * @param {Series} series
 * @param {(iteration: Iteration) => void} open
 */
export function iterationChart(loop, series, open) {
  const up = iterationAxis(loop, series);
  const { columns, step, warmUp } = series;
  const what = loop.paced ? "Latency" : "Time";
  const title = [
    step > 1
      ? `${what}: the longest of every ${countText(step)} iterations`
      : `${what} of each iteration`,
    up.byRatio && "logarithmic",
    warmUp > 0 && "warm-up in grey",
  ];
  /** @type {(x: Scale, y: Scale, root: SVGSVGElement) => SVGElement[]} */
  const draw = (x, y, root) => {
    const width = x(step) - x(0);
    /** @type {(className: string, wanted: (column: Iteration) => boolean) => SVGElement} */
    const bars = (className, wanted) => {
      const thick = width > 4 ? width - 1 : width;
      const outline = (/** @type {Iteration} */ { index, time }) =>
        `M${x(index - (index % step))},${y(0)}V${y(time)}h${thick}V${y(0)}z`;
      return svg("path", { class: className, d: columns.filter(wanted).map(outline).join("") });
    };
    /** @type {(event: MouseEvent) => Iteration | Spike | undefined} */
    const under = ({ target, clientX }) => {
      const index = target instanceof SVGElement ? Number(target.dataset.index) : NaN;
      const column = Math.floor((clientX - root.getBoundingClientRect().left - x(0)) / width);
      return loop.spikes.find((spike) => spike.index === index) ?? columns[column];
    };
    addTooltip(root, (event) => {
      const found = under(event);
      if (!found) return [];
      const cause = "cause" in found ? `, ${found.cause}` : "";
      return [`Iteration ${found.index}`, timeText(found.time) + cause, "Click to compare it."];
    });
    root.addEventListener("click", (event) => {
      const found = under(event);
      if (found) open(found);
    });
    root.classList.add("clickable");
    /** @type {(name: string, time: number, side: "start" | "end") => SVGElement[]} */
    const level = (name, time, side) => {
      const [left, right] = [x(0), x(loop.iterations)];
      const at = { x: side === "end" ? right : left + 4, y: y(time) - 6, "text-anchor": side };
      return [
        svg("path", {
          class: side === "end" ? "deadline" : "level",
          d: `M${left},${y(time)}H${right}`,
        }),
        svg("text", { class: "callout", ...at }, `${name} ${timeText(time)}`),
      ];
    };
    return [
      bars("bars", ({ index }) => index >= warmUp),
      bars("bars warm-up", ({ index }) => index < warmUp),
      ...loop.spikes
        .map((spike) => spikeMarker(spike, x(spike.index + 0.5), y(spike.time)))
        .reverse(),
      ...(loop.deadline > 0 ? level("deadline", loop.deadline, "end") : []),
      ...(runsAhead(loop, series) ? level("GPU work", loop.gpuTime, "start") : []),
    ];
  };
  const across = countAxis(loop.iterations, 90);
  return chart(title.filter(Boolean).join(", "), LOOP_CHART_HEIGHT, across, up, draw);
}

/**
 * Counts are on a logarithmic axis, or a single spike would not show beside thousands.
 * @param {Loop} loop
 * @param {Histogram} histogram
 */
export function histogramChart({ deadline }, { least, most, byRatio, counts }) {
  const edge = (/** @type {number} */ bin) =>
    byRatio
      ? least * (most / least) ** (bin / counts.length)
      : least + ((most - least) * bin) / counts.length;
  const high = Math.max(...counts, 2);
  /** @type {Axis} */
  const up = { low: 0.6, high, byRatio: true, ticks: () => ratioTicks(1, high), text: countText };
  /** @type {(x: Scale, y: Scale) => SVGElement[]} */
  const draw = (x, y) => {
    /** @type {SVGElement[]} */
    const shapes = counts.map((count, bin) => {
      const [from, to] = [edge(bin), edge(bin + 1)];
      const box = { x: x(from), y: y(count), width: x(to) - x(from), height: y(0) - y(count) };
      const bar = svg("rect", { class: "bars", ...box });
      addTooltip(bar, () => [
        `${timeText(from)} to ${timeText(to)}`,
        `${countText(count)} of them`,
      ]);
      return bar;
    });
    if (deadline >= least && deadline <= most) {
      shapes.push(svg("path", { class: "deadline", d: `M${x(deadline)},${y(0)}V${y(high)}` }));
    }
    return shapes;
  };
  const across = timeAxis(least, most, byRatio, 80);
  return chart("How many iterations took how long", LOOP_CHART_HEIGHT, across, up, draw);
}
