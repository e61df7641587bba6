// Puts the page together from its data.

import { diffSections } from "./diff.js";
import { button, html } from "./dom.js";
import { reportSections } from "./report.js";

/** The theme follows the system's until the reader chooses. */
function themeSwitch() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (/** @type {boolean} */ dark) => {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    toggle.textContent = dark ? "Light" : "Dark";
    for (const canvas of document.querySelectorAll("canvas")) {
      canvas.dispatchEvent(new Event("themechange"));
    }
  };
  const flip = () => apply(document.documentElement.dataset.theme !== "dark");
  const toggle = button("", flip, { title: "Change the theme" });
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return toggle;
}

/**
 * @param {HTMLElement} content
 * @param {string | null} subject
 */
function topBar(content, subject) {
  const links = [...content.querySelectorAll("section > h2")].map((heading) =>
    html("a", { href: `#${heading.parentElement?.id}` }, heading.textContent),
  );
  const brand = html("a", { class: "brand", href: "#verdict" }, "gapscope");
  const parts = [brand, html("span", "subject", subject), html("nav", {}, ...links), themeSwitch()];
  return html("header", "top", html("div", {}, ...parts));
}

function render() {
  /** @type {ReportData | DiffData} */
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const sections = data.command === "diff" ? diffSections(data) : reportSections(data);
  const content = html("main", {}, ...sections, html("p", "hint colophon", data.generator));
  document.title = [`gapscope ${data.command}`, data.subject].filter(Boolean).join(": ");
  document.getElementById("text-form")?.replaceWith(topBar(content, data.subject), content);
}

render();
