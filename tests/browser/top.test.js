// "Where the time goes" and "GPU memory". Run by test_top_page.py.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { painted } from "./browser.js";
import { click, data, pageTest, text, view } from "./pages.js";

const MARKUP = "</script><img src=x onerror=alert(1)><!--";

const top = (page) => page.locator("#top");
const frame = (page, name) => page.locator(`.frame[aria-label^="${name}"]`).first();
const search = (page, query) => top(page).getByRole("textbox").fill(query);
const shaded = (page) => text(page, "#timeline .selection");
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel);

/** A frame's share of the graph's width. */
async function share(page, name) {
  const { width } = await frame(page, name).boundingBox();
  return width / (await page.locator(".flame").boundingBox()).width;
}

function near(value, wanted, slack = 0.003) {
  assert.ok(Math.abs(value - wanted) <= slack, `${value} is not ${wanted}`);
}

/** As objects by heading. */
function rowsOf(page, section = "#top") {
  return page.locator(`${section} table`).evaluate((table) => {
    const words = (cell) => cell.innerText.replace(/\s+/g, " ").trim();
    const [heads, ...rows] = [...table.rows].map((row) => [...row.cells].map(words));
    return rows.map((row) => Object.fromEntries(row.map((cell, i) => [heads[i], cell])));
  });
}

const namesOf = async (page) => (await rowsOf(page)).map(({ Name }) => Name);

async function hover(page, element) {
  await element.hover();
  return (await text(page, "#tooltip")).replaceAll("\u00a0", " ");
}

pageTest("each measure gives the frames its own widths", "solver", async (page) => {
  near(await share(page, "solve "), 0.75);
  near(await share(page, "check "), 0.25);
  const total = JSON.parse(readFileSync(join(process.env.PAGES, "function.json"), "utf8"));
  for (const [measure, key] of [
    ["Host time", "host_ns"],
    ["Idle time caused", "idle_ns"],
  ]) {
    await click(top(page), measure);
    const check = total.rows[0].children.find(({ name }) => name === "check");
    near(await share(page, "check "), check.per_iteration[key] / total.per_iteration[key]);
    assert.ok((await share(page, "check ")) > 0.95);
  }
  await click(top(page), "GPU time");
  assert.equal(await frame(page, "setup ").count(), 0);
  await click(top(page), "In all");
  near(await share(page, "setup "), 70 / 20070, 0.0005);
  assert.equal((await rowsOf(page))[0].GPU, "20.1 ms");
});

pageTest("only groupings with something to show are offered", "solver", async (page) => {
  const offered = top(page).getByRole("group", { name: "Group by" }).getByRole("button");
  assert.deepEqual(await offered.allInnerTexts(), ["Range", "Function", "Line", "Kernel", "Sync"]);
  await click(top(page), "Range");
  near(await share(page, "solving"), 0.75);
  assert.equal(await top(page).getByRole("checkbox").count(), 0);
});

pageTest("a hover gives the name, the place and the figures", "solver", async (page) => {
  const told = await hover(page, frame(page, "solve "));
  assert.match(told, /^solve\nsolve\.cu:12\n300 us, 75% of the GPU time\n/);
  assert.match(told, /Each iteration: .*GPU 300 us.*Launches 3/);
});

pageTest("a click zooms, and there are ways back", "solver", async (page) => {
  await frame(page, "check ").click();
  near(await share(page, "check "), 1);
  near(await share(page, "norm"), 1);
  assert.equal(await frame(page, "solve ").count(), 0);
  await click(top(page), "Host time");
  near(await share(page, "check "), 1, 0.0001);
  await click(top(page), "GPU time");
  await click(top(page), "Up a level");
  near(await share(page, "check "), 0.25);
  await frame(page, "norm").click();
  await frame(page, "total").click();
  near(await share(page, "norm"), 0.25);
  assert.ok(await top(page).getByRole("button", { name: "Up a level" }).isDisabled());
});

pageTest("the flame graph works by keyboard", "solver", async (page) => {
  await top(page).getByRole("button", { name: "Show in the timeline" }).focus();
  for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  assert.match(await focused(page), /^check .*100 us, 25% of the GPU time/);
  await page.keyboard.press("Enter");
  near(await share(page, "check "), 1);
  await page.keyboard.press("Escape");
  assert.match(await focused(page), /^main /);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("t");
  assert.match(await shaded(page), /solve solve\.cu:12: GPU time in a typical iteration/);
});

pageTest("a frame shades its pieces of the typical iteration", "solver", async (page) => {
  await frame(page, "solve ").click();
  await click(top(page), "Show in the timeline");
  assert.match(await shaded(page), /GPU time in a typical iteration, (in )?3 /);
  const [start, end] = (await data(page)).loops[0].series.typical;
  const { from, length } = await view(page);
  assert.ok(length > 300e3 && length < 600e3, String(length));
  assert.ok(from + length / 2 > start + 100e3 && from + length / 2 < start + 200e3 && end > from);

  await click(top(page), "Idle time caused");
  await click(top(page), "Show check check.cu:20 in the timeline");
  assert.match(await shaded(page), /idle time in a typical iteration/);
  assert.ok((await view(page)).length > 2e6);
});

pageTest("a row from outside the loop shows its longest piece", "solver", async (page) => {
  await click(top(page), "Kernel");
  await click(top(page), "Show fill in the timeline");
  assert.match(await shaded(page), /fill: GPU time, its longest piece/);
  assert.ok((await view(page)).from < 100e3);
});

pageTest("the table sorts, opens and filters", "solver", async (page) => {
  await click(top(page), "Kernel");
  const kernels = async () => (await namesOf(page)).slice(1, 4).map((name) => name.split(" ")[0]);
  assert.deepEqual(await kernels(), ["relax", "norm", "fill"]);
  await click(top(page).locator("thead"), "Name");
  assert.deepEqual(await kernels(), ["fill", "norm", "relax"]);
  await top(page).locator("thead").getByRole("button", { name: "Runs in all" }).click();
  assert.deepEqual(await kernels(), ["relax", "norm", "fill"]);
  await page.keyboard.press("Enter");
  assert.deepEqual(await kernels(), ["fill", "norm", "relax"]);

  await click(top(page), "Function");
  assert.ok(!(await namesOf(page)).includes("norm check.cu:20"));
  await top(page)
    .locator("tbody")
    .getByRole("button", { name: /^check/ })
    .click();
  assert.ok((await namesOf(page)).includes("norm check.cu:20"));
  await search(page, "RELAX");
  const path = ["total", "main main.cu:50", "solve solve.cu:12", "relax solve.cu:14"];
  assert.deepEqual(await namesOf(page), path);
  assert.deepEqual(await page.locator(".frame.match").allInnerTexts(), ["relax solve.cu:14"]);
  assert.match(await text(page, "#top output"), /found: 300 us, 75% of the GPU time/);
  await search(page, "solve.cu");
  assert.match(await text(page, "#top output"), /found: 300 us, 75%/);
  await search(page, "fill");
  assert.deepEqual(await namesOf(page), ["total"]);
  assert.equal(await text(page, "#top output"), "0 found");
  await click(top(page), "In all");
  assert.match(await text(page, "#top output"), /^1 found: 70 us/);
});

pageTest(
  "small rows wait behind a button, but never what is no kernel",
  "crowded",
  async (page) => {
    await click(top(page), "Kernel");
    const names = await namesOf(page);
    assert.match(names[1], /^k20 /);
    assert.deepEqual(names.slice(13, 15), ["Show 8 more", "(other calls and host code)"]);
    await click(top(page), "Show 8 more");
    assert.match((await namesOf(page))[20], /^k1 /);
  },
);

pageTest("every sync is listed, also outside the loop", "solver", async (page) => {
  await click(top(page), "Sync");
  const rows = (await rowsOf(page)).filter(({ Name }) => /\.cu/.test(Name));
  const counts = rows.map((row) => [row.Name.split(" ")[0], row.Syncs, row["Syncs in all"]]);
  assert.deepEqual(counts[0], ["check.cu:21", "1", "50"]);
  assert.deepEqual(counts.slice(1).sort(), [
    ["check.cu:23", "1", "50"],
    ["main.cu:60", "–", "1"],
    ["main.cu:7", "–", "1"],
  ]);
});

pageTest("it goes into libraries on request", "packaged", async (page) => {
  const colour = (name) => frame(page, name).evaluate((it) => getComputedStyle(it).backgroundColor);
  const colours = await Promise.all(["step ", "attend ", "gemm "].map(colour));
  assert.equal(new Set(colours).size, 3);
  assert.match(await text(page, "#top .legend"), /Your code\s+Library\s+Kernel or copy/);
  await click(top(page), "Line");
  assert.equal(await frame(page, "layers.py:70").count(), 0);
  await top(page).getByRole("checkbox", { name: "Go into libraries" }).check();
  near(await share(page, "layers.py:70"), 0.8);
  assert.equal(await page.locator("#memory").count(), 0);
});

pageTest("with no loop it gives totals, and the notes", "once", async (page) => {
  assert.match(await text(page, "#top .introduction"), /^Totals .* there is no main loop/);
  assert.match(await text(page, "#top .notes"), /25% of the run's GPU time.*--graph-nodes/);
  await frame(page, "first").click();
  await click(top(page), "Show in the timeline");
  assert.match(await shaded(page), /first main\.cu:3: GPU time$/);
});

for (const width of [1280, 400]) {
  const options = { viewport: { width, height: 900 } };
  pageTest(
    `the plot of memory keeps a short peak, ${width} wide`,
    "solver",
    async (page) => {
      const memory = page.locator("#memory");
      await memory.scrollIntoViewIfNeeded();
      await painted(page);
      assert.match(await text(page, "#memory .introduction"), /peaked at 1\.11\sGiB/);
      const marker = await memory.locator("circle").boundingBox();
      const [x, y] = [marker.x + marker.width / 2, marker.y + marker.height / 2];
      const band = await memory.locator("path.band-0").boundingBox();
      near(band.y, y, 1);
      const filled = ([x, y]) =>
        [-2, -1, 0, 1, 2].some((dx) => document.elementFromPoint(x + dx, y).matches(".band-0"));
      assert.ok(await page.evaluate(filled, [x, y + 40]));
      const told = await hover(page, memory.locator("circle"));
      assert.match(
        told,
        /^1\.11 GiB at .*\nsave\.cu:40 save\(\): 1 GiB\nsolve\.cu:12 .*: 50 MiB\n/,
      );
      await click(memory, "Show the peak in the timeline");
      const [peak] = (await data(page)).top.memory.peak;
      const { from, length } = await view(page);
      assert.ok(from < peak && peak < from + length && length < 5e6);
    },
    options,
  );

  pageTest(
    `frames and labels do not overlap, ${width} wide`,
    "solver",
    async (page) => {
      await click(top(page), "Line");
      await click(top(page), "Host time");
      const boxes = await page
        .locator(".frame, .frame > span")
        .evaluateAll((all) => all.map((it) => [it.tagName, it.getBoundingClientRect().toJSON()]));
      assert.ok(boxes.length > 8);
      boxes.forEach(([tag, a], i) => {
        for (const [, b] of boxes.slice(0, i).filter(([other]) => other === tag)) {
          assert.ok(a.top !== b.top || a.left >= b.right - 0.1 || b.left >= a.right - 0.1);
        }
      });
      for (const section of ["#top", "#memory"]) {
        assert.ok(await page.locator(section).evaluate((it) => it.scrollWidth <= it.clientWidth));
      }
    },
    options,
  );
}

pageTest("the table of memory has the leak and the churn", "solver", async (page) => {
  const rows = await rowsOf(page, "#memory");
  const figures = (row) => [row["At peak"], row["Not freed"], row["Allocated / iteration"]];
  assert.deepEqual(rows.slice(1).map(figures), [
    ["1 GiB", "–", "–"],
    ["64 MiB", "64 MiB", "–"],
    ["50 MiB", "50 MiB", "1 MiB"],
  ]);
  await click(page.locator("#memory"), "Show solve.cu:12 solve() in the timeline");
  assert.match(await shaded(page), /solve\.cu:12 solve\(\): host time in a typical iteration/);
});

pageTest("names stay text", "hostile", async (page) => {
  for (const by of ["Function", "Line", "Kernel", "Sync", "Range"]) {
    await click(top(page), by);
    await search(page, "<");
    assert.equal(await page.locator("main :is(img, b, u)").count(), 0);
  }
  assert.ok((await namesOf(page)).includes(MARKUP));
  assert.ok((await hover(page, page.locator(".frame.is-range"))).startsWith(MARKUP));
  assert.match(await hover(page, page.locator("#memory circle")), /<b>bold\.cu:3/);
  assert.match(await text(page, "#memory .legend"), /<b>bold\.cu:3/);
});

pageTest("a job's sections say whose they are", "job", async (page) => {
  assert.match(await text(page, "#top .introduction"), /This is rank \d\./);
  assert.match(await text(page, "#memory .introduction"), /This is rank \d\./);
});

pageTest("a page from JSON reports has neither section", "merged", async (page) => {
  assert.equal(await page.locator("#top, #memory").count(), 0);
  assert.equal(await page.locator("#verdict").count(), 1);
});
