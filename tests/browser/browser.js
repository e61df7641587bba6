// Opens pages in headless Chromium, and notes what a page must never do.

import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
}

/** `problems` gathers console errors, exceptions, dialogs and requests for anything else. */
export async function open(browser, file, options = {}) {
  const viewport = { width: 1280, height: 900 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  const url = pathToFileURL(file).href;
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  return { page, problems };
}

/** Resolves once what has been asked for so far is on the screen. */
export function painted(page) {
  return page.evaluate(
    () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
  );
}
