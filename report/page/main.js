// Puts the page together from its data.

import { diffSections } from "./diff.js";
import { html } from "./dom.js";
import { topBar } from "./header.js";
import { reportSections } from "./report.js";

function render() {
  /** @type {ReportData | DiffData} */
  const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
  const sections = data.command === "diff" ? diffSections(data) : reportSections(data);
  const content = html("main", {}, ...sections, html("p", "hint colophon", data.generator));
  document.title = [`gapscope ${data.command}`, data.subject].filter(Boolean).join(": ");
  document.getElementById("text-form")?.replaceWith(topBar(content, data.subject), content);
}

render();
