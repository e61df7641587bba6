import assert from "node:assert/strict";
import { click, pageTest, pointAtTime, text, view } from "./pages.js";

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

for (const [name, brief, full] of [
  ["slow", /^✓ Can be applied$/, /^✓ Yes no download relies/],
  ["blocked", /^✕ Blocked at solve.cu:12$/, /^✕ Blocked\s+.*argument.*solve.cu:12/],
  ["rare", /^\? Not known to apply$/, /^\? Unknown this trace does not say/],
]) {
  pageTest(`whether the fix can be applied is plain: ${name}`, name, async (page) => {
    assert.match(await text(page, ".first-step .applicable"), brief);
    assert.match(await text(page, "#finding-1 header .applicable"), brief);
    assert.match(await text(page, "#finding-1 .apply dd"), full);
  });
}

pageTest("a cause that comes now and then is in its picture", "rare", async (page) => {
  assert.match(
    await text(page, "#finding-1 .pictures"),
    /^(9|10) iterations as it ran[^]*The iterations differ/,
  );
  assert.match(await text(page, "#finding-1 .legend"), /What this finding is about/);
});

pageTest("a source file that is missing gets a hint", "rare", async (page) => {
  assert.match(
    await text(page, "#finding-1 .where"),
    /No source file could be read at main.cu\. To see/,
  );
});

pageTest("a finding outside the main loop leads to its phase", "phases", async (page) => {
  await page.locator("#finding-1 .phase a").click();
  const phase = page.locator("#phases tr:target");
  assert.match(
    await phase.innerText(),
    /Loop\s+main.cu:12[^]*\d ms[^]*The host is the limit[^]*Finding 1/,
  );
  await phase.getByRole("button").click();
  const { from, length } = await view(page);
  assert.ok(from > 0 && from < 101e6 && from + length > 135e6);
});

pageTest("phases are a bar, and a row of the timeline", "phases", async (page) => {
  await page.locator(".phase-bar .piece", { hasText: "Main loop" }).click();
  assert.match(await text(page, ".selection"), /^Shaded: phase \d\. Main loop/);
  await click(page, "Show all");
  await pointAtTime(page, "phases", 120e6);
  assert.match(await text(page, "#tooltip"), /^\d\. Loop[^]*main.cu:12[^]*The host is the limit/);
});
