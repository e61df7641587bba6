// The loops, kernels and ranks.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { click, data, pageTest, text, view } from "./pages.js";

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
  const table = page.locator("#ranks .table");
  assert.ok(await table.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth));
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
  const [start, end] = (await data(page)).findings[0].instance;
  assert.ok(end - start > 5e6 && end - start < 6.5e6);
  for (const scope of ["#finding-1", "#ranks"]) {
    await click(page.locator("#timeline"), "Show all");
    await click(page.locator(scope), "Show in the timeline");
    const { from, length } = await view(page);
    assert.ok(from <= start && from + length >= end && length < 50e6);
  }
  assert.match(await text(page, "#timeline"), /This is rank 2/);
});

for (const name of ["pool", "pool-of-reports"]) {
  pageTest(`${name}: a server's processes have one distribution`, name, async (page) => {
    assert.match(await text(page, ".loop"), /3 processes: 450 requests[^]*server's own queue/);
    const { counts } = (await data(page)).loops[0].series.histogram;
    assert.equal(
      counts.reduce((sum, count) => sum + count),
      450,
    );
    const kinds = await rowsOf(page, ".endpoints");
    assert.deepEqual(
      kinds.map(({ Requests }) => Requests),
      ["360", "90"],
    );
    const rows = await rowsOf(page, ".spikes");
    assert.deepEqual(
      rows.map((row) => [row.Request, row.Worker, row.Cause]),
      [3000, 2000, 1000].map((pid) => ["51", `process ${pid}`, "gpu-work"]),
    );
    assert.match(rows[0].Where, /^server.cu:2\d classify/);
  });
}

pageTest("only the timeline's process has its requests drawn", "pool", async (page) => {
  const { process } = (await data(page)).timeline;
  for (const row of await page.locator(".spikes tbody tr").all()) {
    await click(row, "51");
    const own = (await row.innerText()).replace(/\s/g, " ").includes(process);
    assert.equal(await page.locator(".loop .comparison canvas").count(), own ? 2 : 0);
    assert.match(await text(page, ".loop .comparison"), /^Request 51 on process[^]*gpu-work/);
  }
});
