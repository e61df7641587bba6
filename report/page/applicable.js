// Whether a fix can be applied, and what stands in its way.

import { html } from "./dom.js";
import { countText, sentence } from "./format.js";

const APPLY_ANSWERS = { yes: "✓ Yes", no: "✕ Blocked", unknown: "? Unknown" };
const APPLY_HEADLINES = {
  yes: "✓ Can be applied",
  no: "✕ Blocked",
  unknown: "? Not known to apply",
};
const PLACES_IN_BRIEF = 3;

/**
 * The answer, and where its blockers are.
 * @param {Applicable | null} applicable
 */
export function applicableInBrief(applicable) {
  if (!applicable) return null;
  const { answer, blockers } = applicable;
  const places = [...new Set(blockers.map(({ place }) => place).filter(Boolean))];
  const more = places.splice(PLACES_IN_BRIEF).length > 0 ? " and elsewhere" : "";
  const where =
    places.length > 0 && html("span", {}, " at ", html("code", {}, places.join(", ")), more);
  const chip = html("span", `chip ${answer}`, APPLY_HEADLINES[answer]);
  return html("span", "applicable", chip, where);
}

/** @param {Blocker} blocker */
function blockerItem({ why, place }) {
  const unsaid = place && !why.includes(place);
  return html("li", {}, sentence(why), unsaid && " ", unsaid && html("code", {}, place));
}

/** @param {Applicable | null} applicable */
export function applicableInFull(applicable) {
  if (!applicable) return null;
  const { answer, grounds, blockers, blockerCount } = applicable;
  const items = blockers.map(blockerItem);
  const unlisted = blockerCount - blockers.length;
  if (unlisted > 0) items.push(html("li", {}, `and ${countText(unlisted)} more.`));
  return html(
    "div",
    {},
    html("span", `chip ${answer}`, APPLY_ANSWERS[answer]),
    grounds && ` ${sentence(grounds)}`,
    items.length > 0 && html("ul", "blockers", ...items),
  );
}
