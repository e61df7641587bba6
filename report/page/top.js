// Where the time goes.

/**
 * @param {ReportData} report
 * @param {import("./timeline.js").Timeline | null} timeline
 * @returns {HTMLElement[]}
 */
export function topSections(report, timeline) {
  return report && timeline ? [] : [];
}
