// Run by test_page.py, which makes the pages in the folder that PAGES names.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, open, painted } from "./browser.js";

const browser = await launch();
after(() => browser.close());

function pageTest(title, name, body, options) {
  test(title, async () => {
    const { page, problems } = await open(
      browser,
      join(process.env.PAGES, `${name}.html`),
      options,
    );
    await body(page);
    await page.close();
    assert.deepEqual(problems, []);
  });
}

const click = (scope, name) => scope.getByRole("button", { name, exact: true }).first().click();
const canvas = (page) => page.getByRole("application", { name: "Timeline" });
const text = (page, selector) => page.locator(selector).first().innerText();

async function view(page) {
  const { from, to } = await page
    .locator(".view-status")
    .evaluate(({ dataset }) => ({ ...dataset }));
  return { from: Number(from), length: to - from };
}

async function pixels(page) {
  await painted(page);
  return canvas(page).evaluate((element) => element.toDataURL());
}

/** On the row with this role, at a share of the timeline's width. */
async function pointAt(page, role, share = 0.5) {
  await canvas(page).scrollIntoViewIfNeeded();
  const row = await page.locator(`#timeline .strip:not(.map) .row-name.${role}`).boundingBox();
  const { x, width } = await canvas(page).boundingBox();
  const point = { x: x + width * share, y: row.y + row.height / 2 };
  await page.mouse.move(point.x, point.y);
  return point;
}

pageTest("the answer comes first, with source and two pictures", "slow", async (page) => {
  assert.match(await text(page, "h1"), /GPU was idle/);
  assert.match(await text(page, ".first-step"), /cudaFree[^]*x faster/);
  assert.ok((await page.locator(".first-step").boundingBox()).y < 400);
  assert.match(await text(page, "#finding-1 mark"), /88\s*line_88\(\);/);
  assert.equal(await page.locator("#finding-1 canvas").count(), 2);
  assert.equal(await page.locator("#text-form").count(), 0);
});

pageTest("a finding says when try can test it", "slow", async (page) => {
  assert.match(await text(page, "#finding-1 .try"), /gapscope try -- COMMAND can measure/);
  assert.equal(await page.locator(".measured, .tried").count(), 0);
});

pageTest("a finding with no experiment offers none", "frames", async (page) => {
  assert.ok((await page.locator(".finding").count()) > 0);
  assert.equal(await page.locator(".finding .try").count(), 0);
});

for (const [name, badge, told, harmful] of [
  ["faster", /^3.0x faster\s+measured, 2.9 to 3.1, 5 runs$/, /stayed the same\.$/, false],
  ["flat", /^no difference\s+measured, 0.99 to 1.01/, /same: the calls do not repeat/, false],
  ["slower", /^1.25x slower\s+measured, 1.23 to 1.27/, /stayed the same/, true],
  ["differs", /^2.0x faster[^]*results differ$/, /differ: <b>a download<\/b> changed/, true],
]) {
  pageTest(`a trial stands beside the prediction: ${name}`, `tried-${name}`, async (page) => {
    for (const scope of [".first-step", "#finding-1"]) {
      assert.match(await text(page, `${scope} .gain`), /x faster\s+predicted, likely/);
      assert.match(await text(page, `${scope} .measured`), badge);
    }
    assert.match(await text(page, "#finding-1 .tried"), told);
    assert.equal(await page.locator("#finding-1 .measured.harmful").count(), Number(harmful));
    assert.equal(await page.locator("#finding-1 .try").count(), 0);
  });
}

pageTest(
  "two gains leave the title its room in a narrow window",
  "tried-differs",
  async (page) => {
    for (const title of [".first-step .words", "#finding-1 h3"]) {
      assert.ok((await page.locator(title).boundingBox()).width > 200);
    }
  },
  { viewport: { width: 420, height: 900 } },
);

pageTest("a trial that hung has no measurement", "tried-hung", async (page) => {
  assert.match(await text(page, "#finding-1 .tried .harmful"), /out of time: it was stopped/);
  assert.equal(await page.locator(".measured").count(), 0);
});

pageTest("a fix that was not tried says why", "tried-untried", async (page) => {
  assert.match(await text(page, "#finding-1 .try"), /Not tried: its place is unknown\.$/);
});

pageTest("a finding outside the main loop leads to its phase", "phases", async (page) => {
  const number = await text(page, "#finding-1 .phase a");
  const phase = page.locator("#phases li").filter({ hasText: new RegExp(`^${number}\\. `) });
  assert.match(await phase.innerText(), /A loop at main.cu:12[^]*The host is the limit/);
  await click(phase, "Show in the timeline");
  const { from, length } = await view(page);
  assert.ok(from > 0 && from < 101e6 && from + length > 135e6);
});

pageTest("a finding leads to an instance in the timeline", "slow", async (page) => {
  await click(page, "Show all");
  const whole = await view(page);
  await click(page.locator("#finding-1"), "Show in the timeline");
  assert.ok((await view(page)).length < whole.length / 20);
  const { y } = await canvas(page).boundingBox();
  assert.ok(y > 0 && y < 900);
  const { findings } = JSON.parse(await page.locator("#data").textContent());
  const [start, end] = findings[0].instance;
  const { from, length } = await view(page);
  await pointAt(page, "calls", ((start + end) / 2 - from) / length);
  assert.match(await text(page, "#tooltip"), /cudaFree[^]*waiting for the GPU[^]*filter.cu:88/);
});

pageTest("the timeline zooms and moves by pointer", "slow", async (page) => {
  const { x, y } = await pointAt(page, "stream");
  const [start, picture] = [await view(page), await pixels(page)];
  await page.mouse.wheel(0, -400);
  await painted(page);
  const zoomed = await view(page);
  assert.ok(zoomed.length < start.length / 2);
  assert.notEqual(await pixels(page), picture);
  await page.mouse.down();
  await page.mouse.move(x - 200, y);
  await page.mouse.up();
  assert.ok((await view(page)).from > zoomed.from);
  await click(page, "Zoom out");
  assert.ok(Math.abs((await view(page)).length / zoomed.length - 2) < 0.01);
});

pageTest("the timeline works by keyboard", "slow", async (page) => {
  await canvas(page).focus();
  const start = await view(page);
  await page.keyboard.press("+");
  assert.ok((await view(page)).length < start.length);
  await page.keyboard.press("-");
  await page.keyboard.press("ArrowRight");
  assert.ok((await view(page)).from > start.from);
  await page.keyboard.press("n");
  assert.match(await text(page, ".selection"), /^cuda\w+ · /);
  await page.keyboard.press("ArrowDown");
  assert.match(await text(page, ".selection"), /^(GPU busy|Idle: )/);
});

pageTest("search finds and steps through kernels", "slow", async (page) => {
  await page.getByRole("searchbox").fill("BLUR");
  assert.equal(await text(page, ".found"), "200 found");
  await page.keyboard.press("Enter");
  assert.match(await text(page, ".found"), /^\d+ of 200$/);
  assert.match(await text(page, ".selection"), /^blur · .*1,056 blocks of 256 threads/);
});

pageTest("a spike opens beside a typical iteration", "frames", async (page) => {
  assert.match(await page.locator(".loop .callout").first().textContent(), /deadline 2 ms/);
  for (const index of [60, 140]) {
    await page.locator(`.spike[data-index="${index}"]`).click();
    const panel = await text(page, ".loop .comparison");
    assert.match(panel, new RegExp(`Iteration ${index}: 4.\\d+ ms[^]*A typical one.*: 7\\d\\d us`));
  }
  await click(page.locator(".loop .comparison"), "Show in the timeline");
  assert.equal(await text(page, ".selection"), "Shaded: Iteration 140");
});

pageTest("a host that runs ahead is drawn beside the GPU's pace", "ahead", async (page) => {
  assert.match(await text(page, ".loop .figures"), /^Median\s+1 ms[^]*Host, median\s+100 us/);
  const bars = page.locator(".loop path.bars").first();
  await bars.hover({ position: { x: 10, y: 10 } });
  assert.match(await text(page, "#tooltip"), /1 ms on the GPU\s+100 us on the host/);
  const { y, height } = await bars.boundingBox();
  const host = await page.locator(".loop path.host-time").boundingBox();
  assert.ok(Math.abs((host.y - y) / height - 0.9) < 0.05);
});

pageTest("a host that waits for the GPU has one time", "slow", async (page) => {
  assert.doesNotMatch(await text(page, ".loop"), /host/i);
});

pageTest("kernels sort, and show their occupancy", "frames", async (page) => {
  const names = () => page.locator("#kernels .name").allInnerTexts();
  assert.deepEqual(await names(), ["filter", "mix"]);
  assert.doesNotMatch(await text(page, "#kernels"), /graph/);
  await page.getByRole("button", { name: /^Total/ }).dblclick();
  assert.deepEqual(await names(), ["mix", "filter"]);
  await click(page, "mix");
  await painted(page);
  assert.match(await text(page, "#kernels .comparison"), /^mix[^]*holds 8 of these blocks/);
  assert.equal(await page.locator("#kernels .curve").count(), 3);
});

pageTest("a loop of whole graphs says how to see its kernels", "graphs", async (page) => {
  assert.match(await text(page, "#kernels"), /not listed. Graphs hold 100%.*--graph-nodes/);
});

pageTest("the kernel table says that it omits a graph outside a loop", "graph", async (page) => {
  assert.match(await text(page, "#kernels"), /not listed.*--graph-nodes[^]*fill/);
});

pageTest("markup in a kernel name, a path or a label stays text", "hostile", async (page) => {
  assert.equal(await page.locator("img, b, i, u").count(), 0);
  assert.equal(await page.locator("script").count(), 2);
  assert.match(await text(page, "#kernels"), /<img src=x onerror=alert\(1\)>/);
  assert.match(await text(page, "#finding-1 .source"), /<b>bold.cu:88[^]*<\/script><img/);
  assert.match(await page.title(), /<i>app/);
  await pointAt(page, "ranges");
  assert.match(await text(page, "#tooltip"), /^<u>label<\/u>/);
});

pageTest("a large trace has an overview, and detail at its spikes", "large", async (page) => {
  assert.match(await text(page, "#timeline .introduction"), /overview of all of it/);
  await page.locator('.spike[data-index="140"]').click();
  assert.doesNotMatch(await text(page, ".loop .comparison"), /only an overview/);
  await click(page, "Show all");
  await pointAt(page, "stream", 0.97);
  assert.match(await text(page, "#tooltip"), /^Overview of[^]*Kernel: \d+%/);
});

pageTest("merged reports show the ranks", "job", async (page) => {
  assert.equal(await page.locator("#ranks tbody tr").count(), 3);
  assert.match(await text(page, "#timeline"), /hold no events/);
});

pageTest("a diff has a page", "diff", async (page) => {
  assert.match(await text(page, "h1"), /x faster/);
  assert.match(await text(page, ".figures"), /Measured[^]*Predicted/);
  assert.match(await text(page, ".change.went"), /cudaFree/);
});

pageTest(
  "the theme follows the system, and can be changed",
  "slow",
  async (page) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const dark = [await background(), await pixels(page)];
    await click(page, "Light");
    assert.notEqual(await background(), dark[0]);
    assert.notEqual(await pixels(page), dark[1]);
  },
  { colorScheme: "dark" },
);

for (const name of ["slow", "frames", "hostile", "job", "diff"]) {
  const fits = async (page) => {
    await painted(page);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 800);
  };
  pageTest(`${name} fits 800 pixels`, name, fits, { viewport: { width: 800, height: 900 } });
}

pageTest(
  "without scripts the page is the text report",
  "hostile",
  async (page) => assert.match(await text(page, "#text-form"), /<b>bold.cu:88/),
  { javaScriptEnabled: false },
);
