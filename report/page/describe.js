// A slice in words.

import { bytesText, timeText } from "./format.js";
import { kindOf } from "./kinds.js";

/** @param {Slice} slice */
export function sliceName({ kind, label }) {
  if (kind === "cuda-call" && label) return `Idle: ${label}`;
  return kindOf(kind).idle || !label ? kindOf(kind).name : label;
}

/** @param {Slice} slice */
export function isCall({ kind }) {
  return kind === "call" || kind === "wait";
}

/**
 * A launch's first GPU work, or that work's launch, where the page has it.
 * @param {Slice} slice
 */
export function partnerOf(slice) {
  return isCall(slice) ? slice.link?.work[0] : slice.link?.launch;
}

/**
 * `4 us later`, from the start of one to that of the other.
 * @param {Slice} from
 * @param {Slice} to
 */
export function delayText(from, to) {
  const delay = to.start - from.start;
  return `${timeText(Math.abs(delay))} ${delay < 0 ? "earlier" : "later"}`;
}

/** @param {Slice} slice */
function linkLine(slice) {
  if (!slice.link) return "";
  const partner = partnerOf(slice);
  if (isCall(slice)) {
    const when = partner ? `starting ${delayText(slice, partner)}` : "not on this page";
    return `Launches ${slice.about || "GPU work"}, ${when}`;
  }
  if (!partner) return "Its launch is not on this page";
  return `Launched by ${partner.label} ${delayText(slice, partner)}`;
}

/** @param {Slice} slice */
function originLines({ kind, origin, link }) {
  if (!origin) return [];
  const captured = link?.launch && link.launch.origin !== origin;
  return [
    kind !== "operator" && origin.operator ? `For ${origin.operator}` : "",
    origin.line && `${captured ? "Captured at" : "At"} ${origin.line}`,
    origin.inner && `Inside ${origin.inner}`,
    origin.backward && `In ${origin.backward}`,
  ];
}

/**
 * The first line is its name.
 * @param {Slice} slice
 * @returns {string[]}
 */
export function describeSlice(slice) {
  const { kind, label, about = "", amount = 0 } = slice;
  const lines = [sliceName(slice), timeText(slice.end - slice.start)];
  if (kindOf(kind).idle) {
    const next = kind === "cuda-call" ? "In" : "Leads up to";
    const call = label && `${next} ${label}`;
    return [...lines, kindOf(kind).meaning, call, ...originLines(slice)].filter(Boolean);
  }
  if (amount > 0 && isCall(slice)) lines[1] += `, of which ${timeText(amount)} waiting for the GPU`;
  else if (amount > 0) lines[1] += `, ${bytesText(amount)}`;
  else if (kind === "wait") lines[1] += ", waiting for the GPU";
  else if (kind === "operator") lines[1] += " from its first CUDA call to its last";
  const details = isCall(slice) ? [] : about.split("\n");
  return [...lines, linkLine(slice), ...originLines(slice), ...details].filter(Boolean);
}
