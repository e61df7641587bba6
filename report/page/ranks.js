// The processes of a job, and its GPUs where there are several.

import { accountBar, totalTime } from "./account.js";
import { button, html, section } from "./dom.js";
import { countText, percentText, timeText } from "./format.js";
import { kindOf, legend } from "./kinds.js";
import { NOTHING, sortableTable } from "./table.js";

/** @import { Column } from "./table.js" */

/**
 * @param {Use} use
 * @returns {Part[]}
 */
function useParts(use) {
  return Object.entries(use).map(([cause, time]) => ({ label: kindOf(cause).name, cause, time }));
}

/**
 * @template {{ use: Use, idle: number }} T
 * @param {T[]} items
 * @param {Column<T>[]} columns those before the columns of use
 */
function useCard(items, columns) {
  const total = (/** @type {T} */ { use }) => totalTime(useParts(use));
  const share = (/** @type {T} */ item, /** @type {number} */ time) =>
    time / (total(item) - (item.use.missing ?? 0) || 1);
  const idle = (/** @type {T} */ item) => share(item, item.idle);
  const others = (/** @type {T} */ item) => share(item, item.use["other-process"] ?? 0);
  const longest = Math.max(...items.map(total), 1);
  const table = sortableTable(items, [
    ...columns,
    { title: "GPU idle", value: idle, show: (item) => percentText(idle(item)) },
    {
      title: "Others' work",
      value: others,
      show: (item) => (others(item) > 0 ? percentText(others(item)) : NOTHING),
    },
    { title: "Time in all", value: total, show: (item) => timeText(total(item)) },
    {
      title: "GPU busy, and where the rest went",
      value: ({ use }) => use.busy,
      show: ({ use }) => accountBar(useParts(use), longest),
    },
  ]);
  return html(
    "div",
    "card uses",
    table,
    legend(new Set(items.flatMap(({ use }) => Object.keys(use)))),
  );
}

/** @param {number} time */
function optionalTime(time) {
  return time > 0 ? timeText(time) : NOTHING;
}

/**
 * The timeline is the straggler's, and its finding has one of its iterations.
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
function stragglerMark({ findings }, reveal) {
  const span = findings.find(({ rule }) => rule === "straggler")?.instance;
  const link =
    reveal &&
    span &&
    span[1] > span[0] &&
    button("Show in the timeline", () => reveal(span, "a step of the straggler"), "link");
  return html("span", "straggler", " ", html("strong", {}, "straggler"), " ", link);
}

/**
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
export function ranksSection(report, reveal) {
  const { processCount } = report;
  if (report.processes.length < 2) return null;
  const ranked = report.processes[0].rank >= 0;
  const number = (/** @type {Process} */ { rank, pid }) => (ranked ? rank : pid);
  // A long table shows only its first rows.
  const processes = [...report.processes].sort((a, b) => Number(b.straggler) - Number(a.straggler));
  const card = useCard(processes, [
    { title: ranked ? "Rank" : "Process", value: number },
    { title: "Host", value: ({ host }) => host ?? "" },
    {
      title: "Verdict",
      value: ({ verdict }) => verdict,
      show: ({ verdict, straggler }) =>
        html("span", "unbroken", verdict, straggler && stragglerMark(report, reveal)),
    },
    {
      title: "Median iteration",
      value: ({ iteration }) => iteration,
      show: ({ iteration }) => optionalTime(iteration),
    },
    {
      title: "Waited in all",
      value: ({ waiting }) => waiting,
      show: ({ waiting }) => optionalTime(waiting),
    },
  ]);
  const introduction = [
    processes[0].straggler && "The others wait for the straggler.",
    processes.some(({ waiting }) => waiting > 0) &&
      "Waited in all is the time spent waiting for other ranks, over the whole run.",
    processes.some(({ use }) => use["other-process"]) &&
      "Others' work is the time in which another process had the same GPU.",
    processCount > processes.length &&
      `These are the first ${countText(processes.length)} of ${countText(processCount)}.`,
  ];
  const title = ranked ? "Ranks" : "Processes";
  return section("ranks", title, introduction.filter(Boolean).join(" "), card);
}

/** @param {ReportData} report */
export function devicesSection({ devices }) {
  if (devices.length < 2) return null;
  const card = useCard(devices, [
    { title: "GPU", value: ({ name }) => name ?? "" },
    { title: "UUID", value: ({ uuid }) => uuid },
  ]);
  return section("gpus", "GPUs", "From each one's first work to its last, without start-up.", card);
}
