// The processes of a job, and its GPUs where there are several.

import { accountBar, totalTime } from "./account.js";
import { html, section } from "./dom.js";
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
 * @template {{ use: Use }} T
 * @param {T[]} items
 * @param {Column<T>[]} columns those before the columns of use
 */
function useCard(items, columns) {
  const total = (/** @type {T} */ { use }) => totalTime(useParts(use));
  const idle = (/** @type {T} */ item) => 1 - item.use.busy / (total(item) || 1);
  const longest = Math.max(...items.map(total), 1);
  const table = sortableTable(items, [
    ...columns,
    { title: "GPU idle", value: idle, show: (item) => percentText(idle(item)) },
    { title: "GPU time", value: total, show: ({ use }) => accountBar(useParts(use), longest) },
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

/** @param {ReportData} report */
export function ranksSection({ processes, processCount }) {
  if (processes.length < 2) return null;
  const ranked = processes[0].rank >= 0;
  const card = useCard(processes, [
    { title: ranked ? "Rank" : "Process", value: ({ rank, pid }) => (ranked ? rank : pid) },
    { title: "Host", value: ({ host }) => host ?? "" },
    { title: "Verdict", value: ({ verdict }) => verdict },
    {
      title: "Iteration",
      value: ({ iteration }) => iteration,
      show: ({ iteration }) => optionalTime(iteration),
    },
    {
      title: "Waits for others",
      value: ({ waiting }) => waiting,
      show: ({ waiting }) => optionalTime(waiting),
    },
  ]);
  const introduction = [
    processes.some(({ waiting }) => waiting > 0) &&
      "The rank that waits least holds the others up.",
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
