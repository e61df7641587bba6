// A card for each finding, and the list of what will not help.

import { applicableInBrief, applicableInFull } from "./applicable.js";
import { button, html, section } from "./dom.js";
import { countText, sentence, timeText } from "./format.js";
import { legend } from "./kinds.js";
import { kindsIn, pictureRows } from "./rows.js";
import { Strip } from "./strip.js";

const SHOWN_FINDINGS = 3;
const PICTURES_HINT = "Both are replays of the trace, without the cost of tracing.";

/** @param {Source} source */
function sourceLines({ first, line, text }) {
  const lines = text.replaceAll("\t", "    ").split("\n").slice(0, -1);
  const indent = Math.min(...lines.filter((code) => code.trim()).map((code) => code.search(/\S/)));
  return lines.map((code, i) =>
    html(
      first + i === line ? "mark" : "span",
      "line",
      html("span", "line-number", String(first + i)),
      html("span", "code", code.slice(indent)),
    ),
  );
}

/** @param {Finding} finding */
function sourceBox({ site, source }) {
  if (!source) return null;
  return html(
    "figure",
    "source",
    html("figcaption", {}, site),
    html("pre", {}, html("code", {}, ...sourceLines(source))),
    source.newer && html("p", "hint", "Saved after the recording, so lines may have moved."),
  );
}

/** @param {Finding} finding */
function pictures({ before, after, ceiling, follows, pictured }) {
  if (!before || before.length <= 0) return null;
  /** @type {Span} */
  const view = [0, Math.max(before.length, after?.length ?? 0)];
  /** @type {Row[]} */
  const drawn = [];
  /** @type {(picture: Picture, caption: string) => HTMLElement} */
  const draw = (picture, caption) => {
    const rows = pictureRows(picture);
    const saved = before.length - picture.length;
    const until = { time: picture.length, label: saved > 0 ? `${timeText(saved)} saved` : "" };
    drawn.push(...rows);
    return html(
      "figure",
      {},
      html("figcaption", {}, `${caption}: `, html("strong", {}, timeText(picture.length))),
      new Strip({ rows, view, until }, caption).element,
    );
  };
  const what = ["The run", "An average iteration"][pictured] ?? `${countText(pictured)} iterations`;
  const figures = [
    draw(before, `${what} ${follows ? "with the fixes above" : "as it ran"}`),
    after && draw(after, `As it would run after the fix${ceiling ? ", at best" : ""}`),
  ];
  const key = legend(kindsIn(drawn));
  if (drawn.some(({ slices }) => slices.some(({ blamed }) => blamed))) {
    key.append(html("li", {}, html("span", "swatch blame"), "What this finding is about"));
  }
  const rare = pictured > 1 && " The iterations differ, so no single one stands for all.";
  return html("div", "pictures", ...figures, key, html("p", "hint", PICTURES_HINT, rare));
}

/**
 * `2.0x faster (1.9 to 2.1) after fix 1`, with all but the figure in small print.
 * @param {Finding} finding
 */
function gainBadge({ gain, predicted, trial }) {
  if (!gain) return null;
  const [, figure, range, condition] = gain.match(/^(.*?)(?: \((.*)\))?(?: (after .*))?$/) ?? [];
  const label = predicted && trial?.measured && "predicted";
  const remarks = [label, range && `likely ${range}`, condition].filter(Boolean).join(", ");
  const small = remarks && html("small", {}, remarks);
  const className = predicted && !trial?.measured ? "gain" : "gain unknown";
  return html("div", className, html("strong", {}, figure), small);
}

/** @param {Trial} trial */
function isHarmful({ result, effect }) {
  return effect === "slower" || ![null, "same", "unchecked"].includes(result);
}

/** @param {Trial} trial */
function measuredBadge(trial) {
  const { result, effect, measured, range } = trial;
  const tone = isHarmful(trial) ? " harmful" : effect === "faster" ? "" : " flat";
  const warning = result === "differs" ? "; results differ" : "";
  const small = html("small", {}, `measured, ${range}${warning}`);
  return html("div", `gain measured${tone}`, html("strong", {}, measured), small);
}

/**
 * The predicted gain, and beside it the measured one.
 * @param {Finding} finding
 */
export function gainBadges(finding) {
  if (!finding.trial?.measured) return gainBadge(finding);
  return html("div", "gains", gainBadge(finding), measuredBadge(finding.trial));
}

/**
 * @param {Finding} finding
 * @returns {[string, Node | string | null]}
 */
function trialEntry({ experiment, trial }) {
  if (trial) {
    const told = html("span", isHarmful(trial) ? "harmful" : "", sentence(trial.told));
    return trial.result ? ["Tried", told] : ["Try", `Not tried: ${trial.told}.`];
  }
  const command = html("code", {}, "gapscope try -- COMMAND");
  const offer = html("span", {}, command, " can measure this without changing the program.");
  return ["Try", experiment && offer];
}

/**
 * @param {Candidate} candidate
 * @param {Reveal | null} reveal
 * @param {string} className
 */
function revealButton({ instance, title }, reveal, className) {
  if (!reveal || instance[1] <= instance[0]) return null;
  return button("Show in the timeline", () => reveal(instance, title), className);
}

/** @param {Finding} finding */
function explanation(finding) {
  const { site, source, noSource, ranks, phase, why, fix, applicable, then } = finding;
  const missing = noSource && html("p", "hint", noSource);
  /** @type {[string, Node | string | null][]} */
  const entries = [
    ["Where", site && !source ? html("div", {}, html("code", {}, site), missing) : null],
    ["Ranks", ranks],
    ["Phase", phase && html("a", { href: `#phase-${phase}` }, phase)],
    ["Why", why && sentence(why)],
    ["Fix", fix && sentence(fix)],
    ["Apply", applicableInFull(applicable)],
    trialEntry(finding),
    ["Then", then && sentence(then)],
  ];
  const terms = entries
    .filter(([, text]) => text)
    .map(([name, text]) =>
      html("div", name.toLowerCase(), html("dt", {}, name), html("dd", {}, text)),
    );
  return html("dl", {}, ...terms);
}

/**
 * @param {Finding} finding
 * @param {number} number
 * @param {Reveal | null} reveal
 */
function findingCard(finding, number, reveal) {
  return html(
    "article",
    { class: "card finding", id: `finding-${number}` },
    html(
      "header",
      {},
      html("span", "rank", String(number)),
      html("div", "heading", html("h3", {}, finding.title), applicableInBrief(finding.applicable)),
      gainBadges(finding),
    ),
    html("div", "columns", explanation(finding), sourceBox(finding)),
    pictures(finding),
    html(
      "footer",
      {},
      revealButton(finding, reveal, "primary"),
      html("span", "hint", "Rule: ", html("code", {}, finding.rule)),
    ),
  );
}

/**
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
export function findingsSection({ findings, remarks }, reveal) {
  if (findings.length === 0) return remarks ? html("p", "introduction", remarks) : null;
  const cards = findings.map((finding, i) => findingCard(finding, i + 1, reveal));
  const check = html("code", {}, "gapscope diff BEFORE AFTER");
  const next = html("p", "introduction", "Record again, and check your change with ", check, ".");
  const folded = cards.splice(SHOWN_FINDINGS);
  const summary = html("summary", {}, `More findings (${folded.length})`);
  const more = folded.length > 0 && html("details", {}, summary, ...folded);
  return section("findings", "What to change", remarks, ...cards, more, next);
}

/**
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
export function noGainSection({ noGain }, reveal) {
  if (noGain.length === 0) return null;
  const entries = noGain.map((candidate) =>
    html(
      "li",
      {},
      html("strong", {}, candidate.title),
      candidate.why && `: ${sentence(candidate.why)} `,
      revealButton(candidate, reveal, "link"),
    ),
  );
  const introduction = "These may look guilty, but changing them alone gains next to nothing.";
  return section("no-gain", "Will not help", introduction, html("ul", "card entries", ...entries));
}
