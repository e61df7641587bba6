// The report: the answer first, then its evidence.

import { accountCard } from "./account.js";
import { applicableInBrief } from "./applicable.js";
import { html, noteList, section } from "./dom.js";
import { timelineRows } from "./events.js";
import { findingsSection, gainBadges, noGainSection } from "./findings.js";
import { sentence } from "./format.js";
import { kernelsSection } from "./kernels.js";
import { loopsSection } from "./loops.js";
import { phaseRows, phasesSection } from "./phases.js";
import { devicesSection, ranksSection } from "./ranks.js";
import { Timeline } from "./timeline.js";
import { topSections } from "./top.js";

const LONGEST_HEADLINE = 110;

/** @param {Finding | undefined} finding */
function firstStep(finding) {
  if (!finding) return null;
  const words = html(
    "span",
    "words",
    // A full queue has no fix: it only explains what a host timer shows.
    html("small", {}, finding.rule === "queue-full" ? "Worth knowing" : "Start here"),
    html("strong", {}, finding.title),
    finding.site && html("code", {}, finding.site),
    applicableInBrief(finding.applicable),
  );
  return html("a", { class: "first-step", href: "#finding-1" }, words, gainBadges(finding));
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
  const sentences = text.split(/(?<=\.) /).map(sentence);
  const fits = sentences.slice(0, 2).join(" ").length < LONGEST_HEADLINE;
  const headline = sentences.splice(0, fits ? 2 : 1).map((part) => html("span", {}, `${part} `));
  return { headline, rest: sentences.join(" ") };
}

/** @param {ReportData} report */
function answer({ verdict, notes, findings }) {
  const { headline, rest } = splitVerdict(verdict.text);
  return html(
    "section",
    { id: "verdict" },
    html("p", "eyebrow", verdict.kind),
    html("h1", {}, ...headline),
    rest && html("p", "standfirst", rest),
    verdict.coverage && html("p", "introduction", verdict.coverage),
    firstStep(findings[0]),
    noteList(notes),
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
function makeTimeline(report) {
  const { timeline: data, findings, loops } = report;
  if (!data || data.tracks.length === 0) return null;
  const [loop] = loops;
  const pace = loop ? Math.max(loop.pace.p50, loop.gpuTime) : Infinity;
  const timeline = new Timeline(data, timelineRows(data), phaseRows(report), pace);
  const finding = findings.find(({ instance }) => instance[1] > instance[0]);
  if (finding) {
    timeline.mark([finding.instance], finding.title);
  } else if (loop?.series) {
    const { typical } = loop.series;
    timeline.mark([typical], "a typical iteration");
    timeline.showAround([typical[0], typical[0] + pace], 1);
  }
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
    phasesSection(report, reveal),
    failuresSection(report),
    ranksSection(report, reveal),
    ...topSections(report, timeline),
    timeline?.element ?? section("timeline", "Timeline", absent),
    loopsSection(report, timeline),
    kernelsSection(report),
    devicesSection(report),
  ];
}
