// The parts of a run: as a row of the timeline, and as a section of their own.

import { addTooltip, button, html, section } from "./dom.js";
import { countText, percentText, sentence, timeText } from "./format.js";
import { kindOf, swatch } from "./kinds.js";

/** A phase with less of the run than this, and no verdict or finding, has no line in the table. */
const BRIEF_PHASE = 0.01;
const MOST_PHASE_LINES = 20;

/** @param {Phase} phase */
function phaseKind({ kind }) {
  return `phase-${kind}`;
}

/** @param {Phase} phase */
function phaseName(phase) {
  return phase.main ? "Main loop" : kindOf(phaseKind(phase)).name;
}

/** @param {Phase} phase */
function phaseTitle(phase) {
  return `${phase.number}. ${phaseName(phase)}`;
}

/** @param {Phase} phase */
function phaseLength({ span }) {
  return span[1] - span[0];
}

/**
 * None for a run that is all one phase.
 * @param {ReportData} report
 * @returns {Row[]}
 */
export function phaseRows({ phases }) {
  if (phases.length < 2) return [];
  /** @type {Row} */
  const row = { role: "phases", name: "Phases", slices: [] };
  row.slices = phases.map((phase) => ({
    start: phase.span[0],
    end: phase.span[1],
    kind: phaseKind(phase),
    label: phaseTitle(phase),
    about: [phase.place && `At ${phase.place}`, phase.verdict].filter(Boolean).join("\n"),
    row,
  }));
  return [row];
}

/**
 * @param {Phase[]} phases
 * @param {number} total
 * @param {((phase: Phase) => void) | null} show
 */
function phaseBar(phases, total, show) {
  const pieces = phases.map((phase) => {
    const piece = swatch(phaseKind(phase), "piece");
    piece.style.flexGrow = String((1000 * phaseLength(phase)) / total);
    piece.append(html("span", {}, phaseTitle(phase)));
    addTooltip(piece, () => [phaseTitle(phase), timeText(phaseLength(phase)), phase.limit ?? ""]);
    if (show) piece.addEventListener("click", () => show(phase));
    return piece;
  });
  // The table says the same, and has buttons.
  const className = `account-bar phase-bar${show ? " clickable" : ""}`;
  return html("div", { class: className, "aria-hidden": "true" }, ...pieces);
}

/** @param {Phase} phase */
function phaseVerdict({ kind, limit, verdict, findings }) {
  const links = findings.map((number) => html("a", { href: `#finding-${number}` }, String(number)));
  const unjudged = kind === "startup" ? "Left out of the verdict." : "Too brief to be judged.";
  return [
    limit ? html("strong", {}, `${limit}: `) : html("span", "hint", unjudged),
    verdict && sentence(verdict),
    links.length > 0 && (links.length > 1 ? " Findings " : " Finding "),
    ...links.flatMap((link, i) => [i > 0 && ", ", link]),
  ];
}

/**
 * @param {Phase} phase
 * @param {number} total
 * @param {((phase: Phase) => void) | null} show
 */
function phaseLine(phase, total, show) {
  const title = phaseTitle(phase);
  const name = show
    ? button(title, () => show(phase), { class: "link", title: "Show in the timeline" })
    : title;
  const place = phase.place && html("code", {}, phase.place);
  return html(
    "tr",
    { id: `phase-${phase.number}` },
    html("td", "phase-name", swatch(phaseKind(phase)), name, place),
    html("td", "number", timeText(phase.span[0])),
    html("td", "number", timeText(phaseLength(phase))),
    html("td", "number", percentText(phaseLength(phase) / total)),
    html("td", "phase-verdict", ...phaseVerdict(phase)),
  );
}

/**
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
export function phasesSection({ phases, phaseCount }, reveal) {
  if (phases.length < 2) return null;
  const total = phases[phases.length - 1].span[1] - phases[0].span[0] || 1;
  const show =
    reveal && ((/** @type {Phase} */ phase) => reveal(phase.span, `phase ${phaseTitle(phase)}`));
  const longest = phases
    .filter((phase) => phaseLength(phase) >= BRIEF_PHASE * total)
    .sort((a, b) => phaseLength(b) - phaseLength(a))
    .slice(0, MOST_PHASE_LINES);
  const listed = phases.filter(
    (phase) => phase.limit || phase.findings.length > 0 || longest.includes(phase),
  );
  const heads = ["Phase", "From", "Length", "Share", "Verdict"].map((title, i, { length }) =>
    html("th", { scope: "col", class: i > 0 && i < length - 1 ? "number" : "" }, title),
  );
  const table = html(
    "table",
    {},
    html("thead", {}, html("tr", {}, ...heads)),
    html("tbody", {}, ...listed.map((phase) => phaseLine(phase, total, show))),
  );
  const unlisted = phaseCount - listed.length;
  const rest =
    unlisted > 0 && html("p", "hint", `Brief phases not listed: ${countText(unlisted)}.`);
  const card = html(
    "div",
    "card",
    phaseBar(phases, total, show),
    html("div", "table", table),
    rest,
  );
  const introduction =
    "Each part of the run with a tenth of the time after start-up is judged by itself.";
  return section("phases", "Phases", introduction, card);
}
