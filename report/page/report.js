// The report: the answer first, then its evidence.

import { accountCard } from "./account.js";
import { html, section } from "./dom.js";
import { findingsSection, gainBadge, noGainSection } from "./findings.js";
import { sentence } from "./format.js";
import { kernelsSection } from "./kernels.js";
import { loopsSection } from "./loops.js";
import { devicesSection, ranksSection } from "./ranks.js";
import { timelineRows } from "./rows.js";
import { Timeline } from "./timeline.js";

const LONGEST_HEADLINE = 110;

/** @param {Finding | undefined} finding */
function firstStep(finding) {
  if (!finding) return null;
  const words = html(
    "span",
    "words",
    html("small", {}, "Start here"),
    html("strong", {}, finding.title),
    finding.site && html("code", {}, finding.site),
  );
  return html("a", { class: "first-step", href: "#finding-1" }, words, gainBadge(finding));
}

/** @param {string} command */
function ncuCard(command) {
  return html(
    "div",
    "card",
    html("p", {}, "What happens inside a kernel is Nsight Compute's job. For the top kernel, run:"),
    html("pre", "command", html("code", {}, command)),
  );
}

/**
 * The first sentences, as far as they make a headline, and the rest.
 * @param {string} text
 */
function splitVerdict(text) {
  const [first, ...rest] = text.split(/(?<=\.) /);
  let headline = first;
  while (rest.length > 0 && headline.length + rest[0].length < LONGEST_HEADLINE) {
    headline += ` ${rest.shift()}`;
  }
  return [sentence(headline), rest.length > 0 && sentence(rest.join(" "))];
}

/** @param {ReportData} report */
function answer({ verdict, notes, findings }) {
  const [headline, rest] = splitVerdict(verdict.text);
  const noted =
    notes.length > 0 && html("ul", "notes", ...notes.map((note) => html("li", {}, note)));
  return html(
    "section",
    { id: "verdict" },
    html("p", "eyebrow", verdict.kind),
    html("h1", {}, headline),
    rest && html("p", "standfirst", rest),
    verdict.coverage && html("p", "introduction", verdict.coverage),
    firstStep(findings[0]),
    noted,
    accountCard(verdict),
    verdict.ncu && ncuCard(verdict.ncu),
  );
}

/** @param {ReportData} report */
function failuresSection({ failedCalls }) {
  if (failedCalls.length === 0) return null;
  const list = html("ul", "card entries", ...failedCalls.map((call) => html("li", {}, call)));
  return section("failures", "Failed calls", "These CUDA calls returned an error.", list);
}

/**
 * It opens on the first finding, else on a typical iteration.
 * @param {ReportData} report
 */
function makeTimeline({ timeline: data, findings, loops }) {
  if (!data || data.tracks.length === 0) return null;
  const timeline = new Timeline(data, timelineRows(data), loops[0]?.p50 ?? Infinity);
  const finding = findings.find(({ instance }) => instance[1] > instance[0]);
  const series = loops[0]?.series;
  if (finding) timeline.mark(finding.instance, finding.title);
  else if (series) timeline.mark(series.typical, "a typical iteration");
  return timeline;
}

/** @param {ReportData} report */
export function reportSections(report) {
  const timeline = makeTimeline(report);
  const reveal = timeline?.reveal ?? null;
  const absent = "This page was made from JSON reports, which hold no events.";
  return [
    answer(report),
    findingsSection(report, reveal),
    noGainSection(report, reveal),
    failuresSection(report),
    ranksSection(report),
    timeline?.element ?? section("timeline", "Timeline", absent),
    loopsSection(report, timeline),
    kernelsSection(report),
    devicesSection(report),
  ];
}
