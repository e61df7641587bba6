// bench.js GAPSCOPE GENERATE: the size of the page for 10 million events, and how soon it is usable.
// Usable means loaded, drawn, and drawn again after a zoom. The exit status is 1 if a target is missed.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, open, painted } from "./browser.js";

const EVENTS = 10_000_000;
const RUNS = 5;
const MOST_MEGABYTES = 10;
const MOST_SECONDS = 2;

async function secondsUntilUsable(browser, file) {
  const { page, problems } = await open(browser, file);
  await painted(page);
  await page.evaluate(() => document.querySelector('[aria-label="Zoom in"]').click());
  await painted(page);
  const seconds = (await page.evaluate(() => performance.now())) / 1000;
  await page.close();
  if (problems.length > 0) throw new Error(problems.join("\n"));
  return seconds;
}

const [gapscope, generate] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "gapscope-page-"));
const browser = await launch();
try {
  const [trace, file] = [join(folder, "trace.gapscope"), join(folder, "report.html")];
  execFileSync(generate, [trace, String(EVENTS)], { stdio: "inherit" });
  execFileSync(gapscope, ["report", "-o", file, trace], { stdio: "inherit" });
  const times = [];
  for (let run = 0; run < RUNS; run++) times.push(await secondsUntilUsable(browser, file));
  const seconds = times.sort((a, b) => a - b)[RUNS >> 1];
  const megabytes = statSync(file).size / 1e6;
  console.log(`size: ${megabytes.toFixed(2)} MB (at most ${MOST_MEGABYTES})`);
  console.log(`usable after: ${seconds.toFixed(2)} s, median of ${RUNS} (at most ${MOST_SECONDS})`);
  process.exitCode = Number(megabytes > MOST_MEGABYTES || seconds > MOST_SECONDS);
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
