// The table of kernels, and what limits the chosen one's occupancy.

import { chart } from "./chart.js";
import { button, html, section, svg } from "./dom.js";
import { bytesText, countText, percentText, timeText } from "./format.js";
import { NOTHING, sortableTable } from "./table.js";

/** @import { Column } from "./table.js" */

const OCCUPANCY_CHART_HEIGHT = 150;
const KIB = 1024;
const OCCUPANCY_HINT =
  "Each curve is the occupancy if that one figure changed. More can hide the latency of memory, " +
  "but is not always faster.";

/**
 * @param {string} title
 * @param {Curve} curve
 * @param {number} share the occupancy as it is
 * @param {number} spacing of ticks
 * @param {(value: number) => string} text
 */
function occupancyChart(title, { now, last, steps }, share, spacing, text) {
  const count = Math.floor(last / spacing) + 1;
  const marks = Array.from({ length: count }, (_, i) => i * spacing);
  const across = { low: 0, high: last, ticks: () => marks, text };
  const up = { low: 0, high: 1, ticks: () => [0, 0.5, 1], text: percentText };
  return chart(`${title}: now ${text(now)}`, OCCUPANCY_CHART_HEIGHT, across, up, (x, y) => {
    const corners = steps.map((value, i) => (i % 2 ? `V${y(value)}` : `H${x(value)}`));
    const d = `M${x(steps[0])},${y(steps[1])}${corners.join("")}H${x(last)}`;
    return [
      svg("path", { class: "curve", d }),
      svg("circle", { class: "now", cx: x(now), cy: y(share), r: 5 }),
    ];
  });
}

/** @param {Occupancy} occupancy */
function occupancyCharts({ share, threads, registers, shared }) {
  const size = (/** @type {number} */ bytes) => (bytes ? bytesText(bytes) : "0");
  return html(
    "div",
    "occupancy-charts",
    occupancyChart("Threads in a block", threads, share, 256, countText),
    occupancyChart("Registers", registers, share, 64, countText),
    occupancyChart("Shared memory", shared, share, (shared.last > 128 * KIB ? 96 : 32) * KIB, size),
  );
}

/** @param {Occupancy} occupancy */
function occupancyText({ share, limiter, blocksPerSm, blocks, capacity }) {
  const limit =
    `Each SM (one of the GPU's processors) holds ${countText(blocksPerSm)} of these blocks, ` +
    `limited by ${limiter}: an occupancy of ${percentText(share)}.`;
  if (capacity === 0) return limit;
  const fill =
    blocks < capacity
      ? `${percentText(blocks / capacity)} of that`
      : `${(blocks / capacity).toFixed(1)} times that`;
  return `${limit} The GPU holds ${countText(capacity)} at once, and a launch has ${countText(blocks)}: ${fill}.`;
}

/**
 * @param {string} name
 * @param {Variant} variant
 */
function variantDetails(name, { fullName, launch, occupancy }) {
  return html(
    "div",
    {},
    fullName !== name && html("p", "full-name", html("code", {}, fullName)),
    html(
      "p",
      {},
      launch && `${launch}. `,
      occupancy ? occupancyText(occupancy) : "The trace lacks what occupancy is worked out from.",
    ),
    occupancy && occupancyCharts(occupancy),
    occupancy && html("p", "hint", OCCUPANCY_HINT),
  );
}

/**
 * @param {Kernel} kernel
 * @returns {Column<Variant | Launcher>[]}
 */
function partColumns(kernel) {
  const share = (/** @type {number} */ total) => percentText(total / (kernel.total || 1));
  return [
    { title: "Of its time", value: ({ total }) => total, show: ({ total }) => share(total) },
    { title: "Launches", value: ({ count }) => count, show: ({ count }) => countText(count) },
  ];
}

/**
 * Instances of one template are told apart by their arguments, where those are short.
 * @param {Variant} variant
 */
function variantName({ fullName, launch }) {
  const instance = fullName?.match(/^[^<(]*(<[^<>]{1,24}>)\(/)?.[1];
  return [instance, launch ?? "Unknown geometry"].filter(Boolean).join(" ");
}

/**
 * @param {Kernel} kernel
 * @param {(variant: Variant) => void} open
 */
function variantTable(kernel, open) {
  const { variants, variantCount } = kernel;
  const cut = variantCount > variants.length ? `: the largest of ${countText(variantCount)}` : "";
  /** @type {Column<Variant>} */
  const names = {
    title: `Template instances and block shapes${cut}`,
    value: variantName,
    show: (variant) => button(variantName(variant), () => open(variant), "link variant"),
  };
  return sortableTable(variants, [names, ...partColumns(kernel)]);
}

/** @param {Kernel} kernel */
function launcherTable(kernel) {
  /** @type {Column<Launcher>[]} */
  const columns = [
    { title: "Launched by", value: ({ operator }) => operator ?? "" },
    { title: "Launched at", value: ({ site }) => site },
  ];
  return sortableTable(kernel.launchers, [...columns, ...partColumns(kernel)]);
}

/** @param {Kernel} kernel */
function kernelDetails(kernel) {
  const chosen = html("div", {}, variantDetails(kernel.name, kernel.variants[0]));
  return html(
    "div",
    "kernel-details",
    html("h4", {}, kernel.name),
    kernel.launchers.length > 1 && launcherTable(kernel),
    kernel.variantCount > 1 &&
      variantTable(kernel, (variant) =>
        chosen.replaceChildren(variantDetails(kernel.name, variant)),
      ),
    chosen,
  );
}

/**
 * What launched most of its time, and how much came from elsewhere.
 * @param {Kernel} kernel
 */
function launchedBy({ launchers: [top], count, total }) {
  if (!top) return "";
  const others = top.count < count && `and others: ${percentText(1 - top.total / (total || 1))}`;
  return html(
    "div",
    "launcher",
    top.operator && html("div", {}, wrappable(top.operator)),
    top.site && html("code", {}, `${top.site} `),
    others && html("small", {}, others),
  );
}

/**
 * A long name wraps between its words.
 * @param {string} name
 */
function wrappable(name) {
  const words = name.split(/(?<=[_<])/);
  return html("span", {}, ...words.flatMap((word) => [word, html("wbr")]));
}

/** @param {ReportData} report */
function kernelsIntroduction({ kernels, kernelCount, summed }) {
  const variants = kernels.flatMap((kernel) => kernel.variants);
  const sentences = [
    summed && `Launches and times are ${summed}.`,
    variants.some(({ occupancy }) => occupancy)
      ? "Click a kernel to see what limits how much of the GPU it can use."
      : "Click a kernel for its full name and launch.",
    variants.some(({ occupancy }) => occupancy?.capacity) &&
      "Occupancy is how full it can keep an SM; GPU filled also counts the room that its grid leaves empty.",
    kernels.some(({ variantCount }) => variantCount > 1) &&
      "A row sums a name's template instances and block shapes, and has the occupancy of the largest.",
    kernelCount > kernels.length &&
      `These are the ${countText(kernels.length)} of ${countText(kernelCount)} that take most time.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @param {ReportData} report */
export function kernelsSection(report) {
  const { kernels, graphs } = report;
  const omitted =
    graphs &&
    html("ul", "notes", html("li", {}, `Kernels inside CUDA graphs are not listed. ${graphs}`));
  if (kernels.length === 0) return omitted ? section("kernels", "Kernels", null, omitted) : null;
  const panel = html("div", { class: "comparison", tabindex: -1 }, kernelDetails(kernels[0]));
  const open = (/** @type {Kernel} */ kernel) => {
    panel.replaceChildren(kernelDetails(kernel));
    panel.scrollIntoView({ block: "nearest" });
  };
  const mean = (/** @type {Kernel} */ { total, count }) => Math.floor(total / Math.max(count, 1));
  const table = sortableTable(kernels, [
    {
      title: "Kernel",
      value: ({ name }) => name,
      show: (kernel) => button(wrappable(kernel.name), () => open(kernel), "link name"),
    },
    {
      title: "Launched by",
      value: ({ launchers: [top] }) => `${top?.operator ?? ""} ${top?.site ?? ""}`,
      show: launchedBy,
    },
    { title: "Share", value: ({ share }) => share, show: ({ share }) => percentText(share) },
    { title: "Total", value: ({ total }) => total, show: ({ total }) => timeText(total) },
    { title: "Launches", value: ({ count }) => count, show: ({ count }) => countText(count) },
    { title: "Mean", value: mean, show: (kernel) => timeText(mean(kernel)) },
    { title: "Longest", value: ({ longest }) => longest, show: ({ longest }) => timeText(longest) },
    {
      title: "Occupancy",
      value: ({ variants: [{ occupancy }] }) => occupancy?.share ?? -1,
      show: ({ variants: [{ occupancy }] }) => (occupancy ? percentText(occupancy.share) : NOTHING),
    },
    {
      title: "GPU filled",
      value: ({ variants: [{ occupancy }] }) => occupancy?.filled ?? -1,
      show: ({ variants: [{ occupancy }] }) =>
        occupancy?.capacity ? percentText(occupancy.filled) : NOTHING,
    },
  ]);
  const introduction = kernelsIntroduction(report);
  return section("kernels", "Kernels", introduction, omitted, html("div", "card", table, panel));
}
