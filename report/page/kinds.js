// What each colour means. Idle time is striped as well, so no meaning rests on hue alone.

import { html } from "./dom.js";

/** @type {Record<string, { name: string, meaning: string, idle?: boolean }>} */
const KINDS = {
  call: { name: "CUDA call", meaning: "The host is inside a CUDA function." },
  wait: { name: "Waiting for the GPU", meaning: "The host is blocked until GPU work ends." },
  host: { name: "Host code", meaning: "The host is outside CUDA." },
  range: { name: "NVTX range", meaning: "A stretch that the program named." },
  operator: {
    name: "Operator or library function",
    meaning: "What the program called, from its first CUDA call to its last.",
  },
  kernel: { name: "Kernel", meaning: "A function that runs on the GPU." },
  copy: { name: "Copy", meaning: "Memory on its way to, from or within the GPU." },
  memset: { name: "Memset", meaning: "The GPU fills memory." },
  graph: { name: "Graph", meaning: "A CUDA graph, timed as a whole." },
  busy: { name: "GPU busy", meaning: "The GPU runs kernels, copies or memsets." },
  more: { name: "Not drawn", meaning: "There are too many events to draw them all." },
  "phase-startup": { name: "Start-up", meaning: "The time before the program's real work." },
  "phase-loop": { name: "Loop", meaning: "A phase that repeats." },
  "phase-once": { name: "Runs once", meaning: "A phase that does not repeat." },
  idle: { name: "GPU idle", meaning: "The GPU has nothing to run.", idle: true },
  "host-code": {
    name: "Idle: host code",
    meaning: "The GPU waits while your own code runs or sleeps on the CPU.",
    idle: true,
  },
  "cuda-call": {
    name: "Idle: CUDA call",
    meaning: "The GPU waits while the CPU is inside CUDA.",
    idle: true,
  },
  "launch-latency": {
    name: "Idle: launch latency",
    meaning: "Work was launched and is on its way to the GPU.",
    idle: true,
  },
  dependency: {
    name: "Idle: dependency",
    meaning: "The next work waits for another GPU or a host callback.",
    idle: true,
  },
  pacing: {
    name: "Idle: pacing",
    meaning: "The program waits for its next frame or request. That is no waste.",
    idle: true,
  },
  startup: {
    name: "Idle: start-up",
    meaning: "One-off work, such as creating the context and loading kernels.",
    idle: true,
  },
  "other-process": {
    name: "Another process",
    meaning: "The GPU works for another process.",
    idle: true,
  },
  tracer: {
    name: "Idle: tracing",
    meaning: "The cost of recording. The untraced program does not pay it.",
    idle: true,
  },
  missing: {
    name: "Not recorded",
    meaning: "The trace has a hole here, so the GPU may well have been busy.",
    idle: true,
  },
  unexplained: {
    name: "Idle: unexplained",
    meaning: "The trace does not tell why the GPU waits.",
    idle: true,
  },
};

/** @param {string} kind */
function knownKind(kind) {
  return Object.hasOwn(KINDS, kind) ? kind : "unexplained";
}

/** @param {string} kind */
export function kindOf(kind) {
  return KINDS[knownKind(kind)];
}

/** @param {string} kind */
export function kindVariable(kind) {
  return `--${knownKind(kind)}`;
}

/**
 * A box in a kind's colour and pattern.
 * @param {string} kind
 * @param {string} className
 */
export function swatch(kind, className = "swatch") {
  const box = html("span", kindOf(kind).idle ? `${className} striped` : className);
  box.style.backgroundColor = `var(${kindVariable(kind)})`;
  return box;
}

/** @param {Set<string>} kinds */
export function legend(kinds) {
  const entries = Object.entries(KINDS)
    .filter(([kind]) => kinds.has(kind))
    .map(([kind, { name, meaning }]) => html("li", { title: meaning }, swatch(kind), name));
  return html("ul", "legend", ...entries);
}
