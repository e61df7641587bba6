// Draws the lines from launches to their GPU work.

import { delayText, partnerOf, sliceName } from "./describe.js";
import { clamp } from "./format.js";
import { isWithin } from "./rows.js";

/** @import { Painter } from "./painter.js" */

const MOST_LINKS = 32;
const FAINT_LINK = 0.35;
/** Lines towards the far distance are bent to this many widths, which a canvas can still draw. */
const FARTHEST = 100;
const LONGEST_SIGN = 40;
const SIGN_PADDING = 6;

/**
 * @param {Painter} painter
 * @param {Slice} launch
 * @param {Slice} work
 */
function paintLine(painter, launch, work) {
  const { context, width } = painter;
  const [from, to] = [painter.boxOf(launch), painter.boxOf(work)];
  if (!from || !to) return;
  const x = (/** @type {Slice} */ { start }) =>
    clamp(painter.x(start), -FARTHEST * width, FARTHEST * width);
  context.beginPath();
  context.moveTo(x(launch), from.y + from.height);
  context.lineTo(x(work), to.y);
  context.stroke();
  context.fillRect(x(work) - 2, to.y - 2, 4, 4);
}

/**
 * At the edge of the partner's row, beyond which it lies.
 * @param {Painter} painter
 * @param {Slice} slice
 * @param {Slice} partner
 */
function paintSign(painter, slice, partner) {
  const { context, scene } = painter;
  const box = painter.boxOf(partner);
  if (!box) return;
  const name = sliceName(partner);
  const short = name.length > LONGEST_SIGN ? `${name.slice(0, LONGEST_SIGN)}…` : name;
  const ahead = partner.start > scene.view[1];
  const words = `${short}, ${delayText(slice, partner)}`;
  const text = ahead ? `${words} →` : `← ${words}`;
  const width = context.measureText(text).width + 2 * SIGN_PADDING;
  const left = ahead ? painter.width - width : 0;
  context.fillRect(left, box.y, width, box.height);
  context.fillStyle = painter.colour("--card");
  context.fillText(text, left + SIGN_PADDING, box.y + box.height / 2 + 1);
}

/**
 * @param {Painter} painter
 * @param {Slice} slice
 */
function paintChosenLink(painter, slice) {
  const { context, scene } = painter;
  const { launch, work = [] } = slice.link ?? {};
  const partner = partnerOf(slice);
  if (!launch || !partner) return;
  context.strokeStyle = context.fillStyle = painter.colour("--ink");
  context.lineWidth = 2;
  const own = slice === launch ? work : [slice];
  const seen = own.filter((one) => isWithin(one, scene.view));
  for (const one of [launch, ...seen]) painter.outline(one);
  // A large graph's lines would hide its nodes.
  const few = seen.length > 0 && seen.length <= MOST_LINKS;
  for (const one of few ? seen : own.slice(0, 1)) paintLine(painter, launch, one);
  const hidden = slice === launch ? seen.length === 0 : !isWithin(launch, scene.view);
  if (hidden && isWithin(slice, scene.view)) paintSign(painter, slice, partner);
}

/**
 * All are drawn while there are few. Those of the selected slice and of the one under the pointer
 * always are.
 * @param {Painter} painter
 * @param {Slice[][]} shown for each row
 */
export function paintLinks(painter, shown) {
  const { context, scene } = painter;
  const sparse = new Set(shown.filter(({ length }) => length <= MOST_LINKS).flat());
  context.strokeStyle = context.fillStyle = painter.colour("--ink");
  context.lineWidth = 1;
  context.globalAlpha = FAINT_LINK;
  for (const slice of sparse) {
    const launch = slice.link?.launch;
    if (launch && launch !== slice && sparse.has(launch)) paintLine(painter, launch, slice);
  }
  context.globalAlpha = 1;
  for (const slice of new Set([scene.selected, scene.hovered])) {
    if (slice) paintChosenLink(painter, slice);
  }
}
