// Elements are only ever made here, from text nodes, so a trace's text cannot become markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string} attributes a string gives the class
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (value !== "") element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Attributes | string} attributes
 */
export function button(label, action, attributes = {}) {
  const element = html("button", attributes, label);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

/**
 * A part of the page, which the navigation lists by its id.
 * @param {string} id
 * @param {string} title
 * @param {Child} introduction
 * @param {Child[]} children
 */
export function section(id, title, introduction, ...children) {
  const lead = introduction && html("p", "introduction", introduction);
  return html("section", { id }, html("h2", {}, title), lead, ...children);
}

/**
 * A note puts commands between backticks.
 * @param {string[]} notes
 */
export function noteList(notes) {
  const items = notes.map((note) => {
    const parts = note.split(/`([^`]+)`/);
    return html("li", {}, ...parts.map((part, i) => (i % 2 ? html("code", {}, part) : part)));
  });
  return items.length > 0 ? html("ul", "notes", ...items) : null;
}

/**
 * Calls `draw` when the element first has a width, and whenever that changes.
 * @param {HTMLElement} element
 * @param {(width: number) => void} draw
 */
export function onWidth(element, draw) {
  let drawn = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (width > 0 && width !== drawn) draw(width);
    drawn = width;
  }).observe(element);
}

const tooltip = html("div", { id: "tooltip", role: "tooltip" });
const TOOLTIP_MARGIN = 14;

export function hideTooltip() {
  tooltip.remove();
}

/**
 * @param {MouseEvent} at
 * @param {string[]} lines the first is the title; none hides it
 * @param {boolean} raised whether what is below the pointer should stay in sight
 */
export function showTooltip(at, lines, raised = false) {
  if (lines.length === 0) {
    hideTooltip();
    return;
  }
  tooltip.replaceChildren(...lines.map((line) => html("div", {}, line)));
  document.body.append(tooltip);
  const room = document.documentElement.clientWidth - tooltip.offsetWidth - TOOLTIP_MARGIN;
  const below = at.clientY + TOOLTIP_MARGIN;
  const above = at.clientY - TOOLTIP_MARGIN - tooltip.offsetHeight;
  const goesAbove = raised ? above >= 0 : below + tooltip.offsetHeight >= window.innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(at.clientX + TOOLTIP_MARGIN, room))}px`;
  tooltip.style.top = `${goesAbove ? above : below}px`;
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {(event: MouseEvent) => string[]} describe
 * @param {(event: MouseEvent) => boolean} [raises]
 */
export function addTooltip(element, describe, raises) {
  /** @type {GlobalEventHandlers} */
  const target = element;
  target.addEventListener("pointermove", (event) =>
    showTooltip(event, describe(event), raises?.(event)),
  );
  target.addEventListener("pointerleave", (event) => showTooltip(event, []));
}
