// The parts of a run that have a verdict or a finding.

import { button, html, section } from "./dom.js";
import { sentence } from "./format.js";

/**
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
export function phasesSection({ phases }, reveal) {
  if (phases.length === 0) return null;
  const entries = phases.map(({ number, text, span }) =>
    html(
      "li",
      {},
      html("strong", {}, `${number}. `),
      `${sentence(text)} `,
      reveal && button("Show in the timeline", () => reveal(span, `phase ${number}`), "link"),
    ),
  );
  const introduction = "Each part of the run with a tenth of the time is judged by itself.";
  return section("phases", "Phases", introduction, html("ul", "card entries", ...entries));
}
