// Run by test_tables.py, which makes the pages in the folder that PAGES names.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, open } from "./browser.js";

const browser = await launch();
after(() => browser.close());

function pageTest(title, name, body) {
  test(title, async () => {
    const { page, problems } = await open(browser, join(process.env.PAGES, `${name}.html`));
    page.setDefaultTimeout(10000);
    await body(page);
    await page.close();
    assert.deepEqual(problems, []);
  });
}

const text = (page, selector) => page.locator(selector).first().innerText();

/** The rows of the first table in a part of the page, as objects by heading. */
function rowsOf(page, selector) {
  return page
    .locator(`${selector} table`)
    .first()
    .evaluate((table) => {
      const words = (cell) => cell.innerText.replace(/\s+/g, " ").trim();
      const [heads, ...rows] = [...table.rows].map((row) => [...row.cells].map(words));
      return rows.map((row) => Object.fromEntries(row.map((cell, i) => [heads[i], cell])));
    });
}

async function barsOf(page) {
  const bars = page.locator(".loop path.bars").first();
  await bars.scrollIntoViewIfNeeded();
  return bars.boundingBox();
}

pageTest("the first screen counts the misses of a deadline", "deadline", async (page) => {
  const told = page.locator("#verdict").getByText("2 of 200 iterations missed the deadline");
  assert.ok((await told.boundingBox()).y < 400);
});

pageTest("a bar of the GPU's pace opens that work", "ahead", async (page) => {
  const { x, y, width, height } = await barsOf(page);
  await page.mouse.click(x + width / 2, y + height / 2);
  const panel = await text(page, ".loop .comparison");
  assert.match(panel, /queued it in 4 us[^]*Iteration \d+: 41\d us[^]*typical one.*: 41\d us/);
});

pageTest("a click opens the iteration that the tooltip names", "ahead", async (page) => {
  for (const offset of [100.1, 200.5, 300.9, 301.9]) {
    const { x, y, height } = await barsOf(page);
    await page.mouse.move(Math.floor(x) + offset, y + height / 2);
    const named = await text(page, "#tooltip div");
    await page.mouse.down();
    await page.mouse.up();
    assert.equal(await text(page, ".loop .comparison h4"), `${named} beside a typical one`);
  }
});

pageTest("a kernel has one row, with what launched it", "kernels", async (page) => {
  const rows = await rowsOf(page, "#kernels");
  assert.deepEqual(
    rows.map((row) => [row.Kernel, row["Launched by"], row.Launches]),
    [
      ["gemm", "cublasGemm net.cu:7 and others: 24%", "40"],
      ["eighth", "net.cu:11", "20"],
    ],
  );
  assert.match(await text(page, "#kernels .introduction"), /summed over 2 processes/);
  assert.match(await text(page, "#kernels .comparison"), /net.cu:9\s+24%[^]*holds 8 of these/);
  await page.locator("#kernels .variant").nth(1).click();
  assert.match(await text(page, "#kernels .comparison"), /holds 16 of these/);
});

pageTest("the page rounds as the verdict does", "kernels", async (page) => {
  const [, eighth] = await rowsOf(page, "#kernels");
  assert.deepEqual([eighth.Share, eighth.Mean], ["13%", "1.13 ms"]);
  assert.match(await text(page, "#verdict"), /eighth \(13%\)/);
});

pageTest("the ranks mark the straggler, and its work is not idle time", "mpi", async (page) => {
  const [slow, ...others] = await rowsOf(page, "#ranks");
  assert.equal(slow.Rank, "2");
  assert.match(slow.Verdict, /straggler/);
  const printed = readFileSync(join(process.env.PAGES, "mpi.txt"), "utf8");
  assert.match(printed, /^ +2 .* straggler$/m);
  for (const row of others) {
    assert.doesNotMatch(row.Verdict, /straggler/);
    assert.ok(parseInt(row["GPU idle"]) < 10 && parseInt(row["Others' work"]) > 80);
    const cells = [row["GPU idle"], row["Others' work"], row["Waited in all"]].join(" +");
    assert.match(printed, new RegExp(`^ +${row.Rank} .* ${cells}$`, "m"));
  }
});

pageTest("the straggler leads to one of its steps", "mpi", async (page) => {
  await page.locator("#finding-1").getByRole("button", { name: "Show in the timeline" }).click();
  const { findings } = JSON.parse(await page.locator("#data").textContent());
  const [start, end] = findings[0].instance;
  assert.ok(end - start > 5e6 && end - start < 6.5e6);
  assert.match(await text(page, "#timeline"), /This is rank 2[^]*The others wait for rank 2/);
});
