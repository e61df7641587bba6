import assert from "node:assert/strict";
import { painted } from "./browser.js";
import {
  canvas,
  click,
  data,
  events,
  pageTest,
  pixels,
  pointAt,
  pointAtTime,
  text,
  view,
} from "./pages.js";

pageTest("a finding leads to an instance in the timeline", "slow", async (page) => {
  await click(page, "Show all");
  const whole = await view(page);
  await click(page.locator("#finding-1"), "Show in the timeline");
  assert.ok((await view(page)).length < whole.length / 20);
  const { y } = await canvas(page).boundingBox();
  assert.ok(y > 0 && y < 900);
  const { findings } = await data(page);
  const [start, end] = findings[0].instance;
  await pointAtTime(page, "calls", (start + end) / 2);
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

pageTest("a large trace has an overview, and detail at its spikes", "large", async (page) => {
  assert.match(await text(page, "#timeline .introduction"), /overview of all of it/);
  await page.locator('.spike[data-index="140"]').click();
  assert.doesNotMatch(await text(page, ".loop .comparison"), /only an overview/);
  await click(page, "Show all");
  await pointAt(page, "stream", 0.97);
  assert.match(await text(page, "#tooltip"), /^Overview of[^]*Kernel: \d+%/);
});

/** Selects the first slice that the search finds. */
async function find(page, query) {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
}

const selection = (page) => text(page, ".selection");

/** The pixels of a row of the timeline. */
async function rowPixels(page, role) {
  await painted(page);
  const row = await page.locator(`#timeline .strip:not(.map) .row-name.${role}`).boundingBox();
  const { y } = await canvas(page).boundingBox();
  const crop = (element, { top, height }) => {
    const copy = Object.assign(document.createElement("canvas"), { width: element.width, height });
    copy.getContext("2d").drawImage(element, 0, -top);
    return copy.toDataURL();
  };
  return canvas(page).evaluate(crop, { top: row.y - y, height: row.height });
}

pageTest("hovering a launch names its kernel and marks it", "slow", async (page) => {
  await canvas(page).scrollIntoViewIfNeeded();
  const plain = await rowPixels(page, "stream");
  const { from } = await view(page);
  const launch = (await events(page, "calls")).find(
    ({ start, name }) => start > from && name === "cudaLaunchKernel",
  );
  await pointAtTime(page, "calls", (launch.start + launch.end) / 2);
  assert.match(
    await text(page, "#tooltip"),
    /^cudaLaunchKernel[^]*Launches blur, starting [\d.]+ us later/,
  );
  assert.ok((await rowPixels(page, "stream")) !== plain);
  await page.mouse.move(0, 0);
  assert.ok((await rowPixels(page, "stream")) === plain);
});

pageTest("a button leads to work that is far off the screen, and back", "ahead", async (page) => {
  await find(page, "last.cu:3");
  const atLaunch = await view(page);
  await pointAt(page, "calls");
  assert.match(await text(page, "#tooltip"), /Launches last, starting 1 s later[^]*To go there/);
  await page.mouse.down();
  await page.mouse.up();
  await click(page, "Go to its GPU work");
  assert.match(await selection(page), /^last · .*Launched by cudaLaunchKernel 1 s earlier/);
  assert.ok((await view(page)).from > atLaunch.from + 0.9e9);
  await click(page, "Go to its launch");
  assert.match(await selection(page), /^cudaLaunchKernel · .*Launches last/);
  assert.ok(Math.abs((await view(page)).from - atLaunch.from) < atLaunch.length);
});

pageTest("J jumps to work and launches outside the detailed parts", "far", async (page) => {
  const { detail } = (await data(page)).timeline;
  const outside = (time) => !detail.some(([start, end]) => start <= time && time <= end);
  for (const [role, there, back] of [
    ["calls", /^step · /, /^cudaLaunchKernel · /],
    ["stream", /^cudaLaunchKernel · /, /^step · /],
  ]) {
    await click(page, "Show all");
    const [start, end] = detail.at(-1);
    const own = (await events(page, role)).filter(
      (event) => event.start >= start && event.end <= end,
    );
    const slice = role === "calls" ? own.at(-1) : own[0];
    for (let turn = 0; turn < 4; turn++) {
      await pointAtTime(page, role, slice.start + 1000);
      await page.mouse.wheel(0, -1000);
      await painted(page);
    }
    await pointAtTime(page, role, slice.start + 1000);
    await page.mouse.down();
    await page.mouse.up();
    await page.keyboard.press("j");
    assert.match(await selection(page), there);
    const { from, length } = await view(page);
    assert.ok(outside(from + length / 2));
    await page.keyboard.press("j");
    assert.match(await selection(page), back);
  }
});

pageTest(
  "a graph's launch names its nodes, and each has the line that captured it",
  "graph",
  async (page) => {
    await find(page, "model.py:21");
    assert.match(await selection(page), /^softmax · .*For aten::softmax · Captured at model.py:21/);
    await click(page, "Go to its launch");
    assert.match(
      await selection(page),
      /Launches 3 operations: gemm \(2\), softmax, .*At serve.py:9/,
    );
    await page.keyboard.press("j");
    assert.match(await selection(page), /^softmax · /);
  },
);

pageTest("the operator that a finding names is on the timeline", "torch", async (page) => {
  assert.match(await text(page, "#finding-1 h3"), /aten::item/);
  const [start, end] = (await data(page)).findings[0].instance;
  await pointAtTime(page, "operators", (start + end) / 2);
  assert.match(await text(page, "#tooltip"), /^aten::item[^]*At train.py:14 step/);
  await page.getByRole("searchbox").fill("aten::item");
  assert.equal(await text(page, ".found"), "200 found: 50 operators, 100 calls, 50 on the GPU");
});

pageTest("a kernel knows its operator, its line and its callers", "torch", async (page) => {
  for (const query of ["aten::mm", "train.py:12", "attention"]) {
    await page.getByRole("searchbox").fill(query);
    assert.equal(await text(page, ".found"), "300 found: 100 operators, 100 calls, 100 on the GPU");
  }
  await page.getByRole("searchbox").fill("fit");
  assert.match(await text(page, ".found"), /^500 found/);
  await find(page, "gemm");
  assert.match(await selection(page), /^gemm · .*For aten::mm · At train.py:12 attention/);
  await page.getByText("Call stack").click();
  assert.match(
    await text(page, ".call-stack pre"),
    /^train.py:12 attention.*\ntrain.py:30 epoch.*\ntrain.py:40 fit/,
  );
});

pageTest("search in a large trace says what it covers", "large", async (page) => {
  await page.getByRole("searchbox").fill("tail");
  assert.match(await text(page, ".found"), /^[\d,]+ found in the detailed parts$/);
});

pageTest("a search does not outlast its use", "slow", async (page) => {
  await click(page.locator("#finding-1"), "Show in the timeline");
  await page.getByRole("searchbox").focus();
  const plain = await pixels(page);
  await page.getByRole("searchbox").fill("blur");
  assert.ok((await pixels(page)) !== plain);
  await click(page.locator("#finding-1"), "Show in the timeline");
  assert.equal(await page.getByRole("searchbox").inputValue(), "");
  assert.ok((await pixels(page)) === plain);
  await page.getByRole("searchbox").fill("no such thing");
  assert.ok((await pixels(page)) === plain);
});

pageTest("Back returns from the timeline to where the reader was", "slow", async (page) => {
  await click(page, "Show all");
  const whole = await view(page);
  const link = page.locator("#finding-1").getByRole("button", { name: "Show in the timeline" });
  await link.scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => scrollY);
  await link.click();
  const shown = await view(page);
  await page.goBack();
  assert.match(page.url(), /slow.html$/);
  await page.waitForFunction((y) => scrollY === y, scrolled);
  assert.deepEqual(await view(page), whole);
  await page.goForward();
  assert.deepEqual(await view(page), shown);
});

pageTest("threads whose ids the trace lacks are numbered", "imported", async (page) => {
  assert.deepEqual(await page.locator("#timeline .row-name.calls").allInnerTexts(), [
    "Thread #1",
    "Thread 1000",
  ]);
  assert.doesNotMatch((await page.locator(".row-name").allInnerTexts()).join(), /-\d/);
});

pageTest("threads and streams that are too many share rows", "crowded", async (page) => {
  const names = await page.locator("#timeline .row-name").allInnerTexts();
  assert.ok(names.includes("Other threads") && names.includes("Other streams"));
  assert.ok(names.length < 10);
  await find(page, "step_250_");
  await click(page, "Go to its launch");
  assert.match(await selection(page), /^cudaLaunchKernel · .*Launches step_250_/);
});
