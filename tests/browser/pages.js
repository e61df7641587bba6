// What the tests share. Each NAME.test.js is run by test_NAME.py, which makes its pages in the
// folder that PAGES names.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, open, painted } from "./browser.js";

const browser = await launch();
after(() => browser.close());

export function pageTest(title, name, body, options) {
  test(title, async () => {
    const file = join(process.env.PAGES, `${name}.html`);
    const { page, problems } = await open(browser, file, options);
    await body(page);
    await page.close();
    assert.deepEqual(problems, []);
  });
}

export const click = (scope, name) =>
  scope.getByRole("button", { name, exact: true }).first().click();
export const canvas = (page) => page.getByRole("application", { name: "Timeline" });
export const text = (page, selector) => page.locator(selector).first().innerText();
export const data = async (page) => JSON.parse(await page.locator("#data").textContent());

export async function view(page) {
  const { from, to } = await page
    .locator(".view-status")
    .evaluate(({ dataset }) => ({ ...dataset }));
  return { from: Number(from), length: to - from };
}

export async function pixels(page) {
  await painted(page);
  return canvas(page).evaluate((element) => element.toDataURL());
}

/** On the row with this role, at a share of the timeline's width. */
export async function pointAt(page, role, share = 0.5) {
  await canvas(page).scrollIntoViewIfNeeded();
  const row = await page
    .locator(`#timeline .strip:not(.map) .row-name.${role}`)
    .first()
    .boundingBox();
  const { x, width } = await canvas(page).boundingBox();
  const point = { x: x + width * share, y: row.y + row.height / 2 };
  await page.mouse.move(point.x, point.y);
  return point;
}

/** On the row with this role, at a time that is in view. */
export async function pointAtTime(page, role, time) {
  const { from, length } = await view(page);
  return pointAt(page, role, (time - from) / length);
}

/** The first track with this role: when each of its events starts and ends, and its name. */
export async function events(page, role) {
  const { tracks, texts } = (await data(page)).timeline;
  const numbers = tracks.find((track) => track.role === role).events;
  const all = [];
  for (let at = 0, start = 0; at < numbers.length; at += 8) {
    start += numbers[at];
    all.push({ start, end: start + numbers[at + 1], name: texts[numbers[at + 3]] });
  }
  return all;
}
