// A loop's time per iteration, and its histogram.

import { chart, ratioTicks } from "./chart.js";
import { addTooltip, html, svg } from "./dom.js";
import { countText, ticks, timeText } from "./format.js";

/** @import { Axis, Scale } from "./chart.js" */

const LOOP_CHART_HEIGHT = 210;
/** Spikes that stand higher than this over the median get a logarithmic axis. */
const TALL_SPIKE = 15;
const MARKED_SPIKES = 100;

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
 * Warm-up can be far slower than any spike, so it does not set the scale.
 * @param {Loop} loop
 * @param {Series} series
 */
function iterationAxis(loop, series) {
  const { histogram } = series;
  const high = 1.1 * Math.max(histogram.most, loop.spikes[0]?.time ?? 0, loop.deadline);
  const byRatio = high > TALL_SPIKE * loop.pace.p50;
  const least = Math.min(histogram.least, loop.time.p50, loop.deadline || Infinity);
  const low = byRatio ? Math.max(1, least / 2) : 0;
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
 * @param {number} deadline
 * @param {number} iterations
 * @param {Scale} x
 * @param {Scale} y
 */
function deadlineMarker(deadline, iterations, x, y) {
  const at = { x: x(iterations), y: y(deadline) - 6, "text-anchor": "end" };
  return [
    svg("path", { class: "deadline", d: `M${x(0)},${y(deadline)}H${x(iterations)}` }),
    svg("text", { class: "callout", ...at }, `deadline ${timeText(deadline)}`),
  ];
}

function paceLegend() {
  return html(
    "ul",
    "legend",
    html("li", {}, html("span", "swatch pace"), "Pace: the GPU's time, or the host's if longer"),
    html("li", {}, html("span", "swatch host-time"), "On the host"),
  );
}

/** @param {Loop} loop */
export function iterationNoun({ serves }) {
  return serves ? "request" : "iteration";
}

/**
 * @param {Loop} loop
 * @param {Step | Spike} found
 */
export function iterationName({ serves }, found) {
  const noun = serves ? "Request" : "Iteration";
  if ("cause" in found)
    return `${noun} ${found.number}${found.worker ? ` on ${found.worker}` : ""}`;
  return found.process ? `A request on process ${found.process}` : `${noun} ${found.index}`;
}

/** @param {Step | Spike} found */
function iterationLines(found) {
  if ("cause" in found) return [`${timeText(found.time)}, ${found.cause}`];
  if (found.pace === found.time) return [timeText(found.time)];
  return [`${timeText(found.pace)} on the GPU`, `${timeText(found.time)} on the host`];
}

/**
 * @param {Loop} loop
 * @param {Series} series
 * @param {(iteration: Step | Spike) => void} open
 */
export function iterationChart(loop, series, open) {
  const up = iterationAxis(loop, series);
  const { columns, step, warmUp } = series;
  const what = loop.paced ? "Latency" : "Time";
  const title = [
    step > 1
      ? `${what}: the longest of every ${countText(step)} ${iterationNoun(loop)}s`
      : `${what} of each ${iterationNoun(loop)}`,
    columns.some(({ process }) => process) && "all processes in order of arrival",
    up.byRatio && "logarithmic",
    warmUp > 0 && "warm-up in grey",
  ];
  /** @type {(x: Scale, y: Scale, root: SVGSVGElement) => SVGElement[]} */
  const draw = (x, y, root) => {
    const width = x(step) - x(0);
    const thick = width > 4 ? width - 1 : width;
    const left = (/** @type {Step} */ { index }) => x(index - (index % step));
    /** @type {(className: string, shown: Step[]) => SVGElement} */
    const bars = (className, shown) => {
      const outlines = shown.map((bar) => `M${left(bar)},${y(0)}V${y(bar.pace)}h${thick}V${y(0)}z`);
      return svg("path", { class: className, d: outlines.join("") });
    };
    const hostLine = () => {
      const levels = columns.map((bar) => `${left(bar)},${y(bar.time)}h${width}`);
      return svg("path", { class: "host-time", d: `M${levels.join("L")}` });
    };
    /** @type {(event: MouseEvent) => Step | Spike | undefined} */
    const under = ({ target, clientX }) => {
      const index = target instanceof SVGElement ? Number(target.dataset.index) : NaN;
      // A click has whole pixels, and a move has fractions.
      const column = Math.floor(
        (Math.floor(clientX) - root.getBoundingClientRect().left - x(0)) / width,
      );
      return loop.spikes.find((spike) => spike.index === index) ?? columns[column];
    };
    addTooltip(root, (event) => {
      const found = under(event);
      if (!found) return [];
      return [iterationName(loop, found), ...iterationLines(found), "Click to compare it."];
    });
    root.addEventListener("click", (event) => {
      const found = under(event);
      if (found) open(found);
    });
    root.classList.add("clickable");
    const steady = columns.filter(({ index }) => index >= warmUp);
    const early = columns.filter(({ index }) => index < warmUp);
    return [
      bars("bars", steady),
      bars("bars warm-up", early),
      ...(loop.runsAhead ? [hostLine()] : []),
      ...loop.spikes
        .slice(0, MARKED_SPIKES)
        .map((spike) => spikeMarker(spike, x(spike.index + 0.5), y(spike.time)))
        .reverse(),
      ...(loop.deadline > 0 ? deadlineMarker(loop.deadline, series.count, x, y) : []),
    ];
  };
  const across = countAxis(series.count, 90);
  const figure = chart(title.filter(Boolean).join(", "), LOOP_CHART_HEIGHT, across, up, draw);
  if (loop.runsAhead) figure.append(paceLegend());
  return figure;
}

/**
 * Counts are on a logarithmic axis, or a single spike would not show beside thousands.
 * @param {Loop} loop
 * @param {Histogram} histogram
 */
export function histogramChart(loop, { least, most, byRatio, counts }) {
  const { deadline } = loop;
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
  return chart(
    `How many ${iterationNoun(loop)}s took how long`,
    LOOP_CHART_HEIGHT,
    across,
    up,
    draw,
  );
}
