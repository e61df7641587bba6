// What the pointer, the wheel and the keys do on the timeline.

/** @import { Timeline } from "./timeline.js" */

export const ZOOM_STEP = 2;
export const CLICK_SLACK = 4;
const PAN_SHARE = 0.2;
const WHEEL_ZOOM = 1 / 400;
/** A wheel that was turning just before it reached the timeline is scrolling the page. */
const SCROLL_PAUSE_MS = 300;
export const GESTURES_HELP =
  "Scroll to zoom, drag to move, click for details. With the keyboard: + and − zoom, ← and → " +
  "move, 0 shows all, ↑ and ↓ choose a row, N and P step along it, J jumps between a launch and " +
  "its GPU work, Esc clears.";

/** @param {Timeline} timeline */
function listenToPointer(timeline) {
  const { strip } = timeline;
  let [pressedAt, lastX] = [0, 0];
  strip.canvas.addEventListener("pointerdown", (event) => {
    pressedAt = lastX = event.clientX;
    strip.canvas.setPointerCapture(event.pointerId);
  });
  strip.canvas.addEventListener("pointermove", (event) => {
    if (!strip.canvas.hasPointerCapture(event.pointerId)) return;
    timeline.pan(strip.duration(lastX - event.clientX));
    lastX = event.clientX;
  });
  strip.canvas.addEventListener("click", (event) => {
    const row = strip.rowAt(event);
    if (!row || Math.abs(event.clientX - pressedAt) > CLICK_SLACK) return;
    timeline.row = row;
    timeline.select(strip.sliceAt(event));
  });
  strip.canvas.addEventListener("dblclick", (event) => {
    const slice = strip.sliceAt(event);
    if (slice) timeline.showAround([slice.start, slice.end], 0.5);
  });
}

/** @param {Timeline} timeline */
function listenToWheel(timeline) {
  const { strip } = timeline;
  let scrolledAt = -Infinity;
  const onWheel = (/** @type {WheelEvent} */ event) => {
    if (event.target !== strip.canvas || event.timeStamp - scrolledAt < SCROLL_PAUSE_MS) {
      scrolledAt = event.timeStamp;
      return;
    }
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) timeline.pan(strip.duration(event.deltaX));
    else timeline.zoom(Math.exp(event.deltaY * WHEEL_ZOOM), strip.timeAt(event));
  };
  window.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {Timeline} timeline */
function listenToKeys(timeline) {
  const stride = () => PAN_SHARE * (timeline.view[1] - timeline.view[0]);
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "+": () => timeline.zoom(1 / ZOOM_STEP),
    "=": () => timeline.zoom(1 / ZOOM_STEP),
    "-": () => timeline.zoom(ZOOM_STEP),
    0: () => timeline.show(timeline.data.window),
    arrowleft: () => timeline.pan(-stride()),
    arrowright: () => timeline.pan(stride()),
    arrowup: () => timeline.stepAcross(-1),
    arrowdown: () => timeline.stepAcross(1),
    n: () => timeline.stepAlong(1),
    p: () => timeline.stepAlong(-1),
    j: () => timeline.jump(),
    escape: () => timeline.clear(),
  };
  const { canvas } = timeline.strip;
  canvas.tabIndex = 0;
  canvas.setAttribute("role", "application");
  canvas.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/** @param {Timeline} timeline */
export function listenToGestures(timeline) {
  listenToPointer(timeline);
  listenToWheel(timeline);
  listenToKeys(timeline);
}
