import assert from "node:assert/strict";
import { painted } from "./browser.js";
import { click, pageTest, pixels, pointAt, text } from "./pages.js";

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

pageTest(
  "the chosen theme outlasts a reload, until the system's is chosen again",
  "slow",
  async (page) => {
    const theme = () => page.evaluate(() => document.documentElement.dataset.theme);
    await click(page, "Dark");
    await page.reload();
    assert.equal(await theme(), "dark");
    await click(page, "Light");
    await page.emulateMedia({ colorScheme: "dark" });
    await page.reload();
    assert.equal(await theme(), "dark");
  },
);

pageTest("the theme can be changed where storage is denied", "slow", async (page) => {
  await page.addInitScript(() =>
    Object.defineProperty(window, "localStorage", {
      get() {
        throw new Error("denied");
      },
    }),
  );
  await page.reload();
  await click(page, "Dark");
  assert.equal(await page.evaluate(() => document.documentElement.dataset.theme), "dark");
});

pageTest("sections that do not fit in the top bar fold into a menu", "slow", async (page) => {
  const link = page.locator("nav").getByText("Kernels");
  assert.ok(await link.isVisible());
  await page.setViewportSize({ width: 420, height: 900 });
  await painted(page);
  assert.ok(!(await link.isVisible()));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
  await click(page, "Sections");
  for (const one of await page.locator("nav a").all()) {
    const { x, width } = await one.boundingBox();
    assert.ok(x >= 0 && x + width <= 420);
  }
  await link.click();
  assert.match(page.url(), /#kernels$/);
  assert.ok(!(await link.isVisible()));
  await page.setViewportSize({ width: 1280, height: 900 });
  await painted(page);
  assert.ok(await link.isVisible());
});
