// The parts of a run, each large one with its verdict.

import { button, html, section } from "./dom.js";
import { sentence } from "./format.js";

/**
 * @param {ReportData} report
 * @param {Reveal | null} reveal
 */
export function phasesSection({ phases }, reveal) {
  if (phases.length === 0) return null;
  const entries = phases.map(({ text, span }, i) =>
    html(
      "li",
      {},
      html("strong", {}, `${i + 1}. `),
      `${sentence(text)} `,
      reveal && button("Show in the timeline", () => reveal(span, `phase ${i + 1}`), "link"),
    ),
  );
  const introduction = "Each part of the run with a tenth of the time is judged by itself.";
  return section("phases", "Phases", introduction, html("ul", "card entries", ...entries));
}
