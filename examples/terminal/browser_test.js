// @ts-check
// Uses the page in Chromium. browser_test.go starts the servers, and then this.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const [executablePath, studentURL, watcherURL, restartURL] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
/** @type {Error[]} */
const errors = [];

/**
 * @param {string} url
 * @param {string} status what the page must come to say
 * @returns {Promise<Page>}
 */
async function open(url, status) {
  const page = await browser.newPage();
  page.on("pageerror", (error) => errors.push(error));
  await page.goto(url);
  await says(page, status);
  return page;
}

/** @type {(page: Page, status: string) => Promise<void>} */
const says = (page, status) => page.getByRole("status").filter({ hasText: status }).waitFor();

/** @type {(page: Page, line: RegExp) => import("playwright-core").Locator} */
const rows = (page, line) => page.locator(".xterm-rows > div").filter({ hasText: line });

/** @type {(page: Page, line: RegExp) => Promise<void>} */
const shows = (page, line) => rows(page, line).first().waitFor();

/** @type {(page: Page, line: string) => Promise<void>} */
async function enter(page, line) {
  await page.locator(".xterm").click();
  await page.keyboard.type(`${line}\n`);
}

try {
  const watcher = await open(watcherURL, "has no terminal");
  const student = await open(studentURL, "Connected");
  await shows(student, /\$\s*$/);
  await enter(student, "kept=$((6*7)); echo first-$kept '<b>é€</b>'");
  await shows(student, /^first-42\s<b>é€<\/b>/);

  await student.reload();
  await says(student, "Connected");
  await shows(student, /^first-42/);
  await enter(student, "echo reloaded-$kept");
  await shows(student, /^reloaded-42/);

  await watcher.getByRole("button").click();
  await says(watcher, "Watching");
  await shows(watcher, /^reloaded-42/);
  await enter(watcher, "kept=spoilt");
  const partner = await open(studentURL, "Connected");
  await enter(partner, "echo partner-$kept");
  for (const page of [student, watcher, partner]) await shows(page, /^partner-42/);
  await partner.close();

  const before = await watcher.locator(".xterm-rows > div").count();
  await student.setViewportSize({ width: 900, height: 500 });
  await watcher.locator(".xterm-rows > div").nth(before - 1).waitFor({ state: "detached" });
  await enter(student, "echo size-$(stty size)");
  await shows(watcher, new RegExp(`^size-${await watcher.locator(".xterm-rows > div").count()}\\s`));

  const dropped = Promise.all([student, watcher].map((page) => page.waitForEvent("websocket")));
  assert.equal((await fetch(restartURL, { method: "POST" })).status, 200);
  await dropped;
  await says(student, "Connected");
  await says(watcher, "Watching");
  await enter(student, "echo returned-$kept");
  for (const page of [student, watcher]) await shows(page, /^returned-42/);
  assert.equal(await rows(student, /^reloaded-42/).count(), 1);

  await enter(student, "exit 3");
  for (const page of [student, watcher]) await says(page, "exited with code 3");
  assert.deepEqual(errors, []);
} catch (error) {
  for (const page of browser.contexts().flatMap((context) => context.pages())) console.error(await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
