// Reports the cases of node:test as JUnit XML, each named after the suites around it.
import { writeFileSync } from "node:fs";

/** @type {(text: unknown) => string} */
const escape = (text) => String(text).slice(0, 4096)
  .replace(/[^\n\u0020-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, "?")
  .replace(/[&<>"]/g, (c) => `&#${c.charCodeAt(0)};`);

/**
 * @typedef {{name: string, nesting: number, skip?: unknown, todo?: unknown, details?: {error?: Error}}} Test
 * @param {AsyncIterable<{type: string, data: Test}>} events
 * @returns {AsyncGenerator<string>}
 */
export default async function* report(events) {
  /** @type {string[]} */
  const names = [];
  let cases = "";
  for await (const { type, data } of events) {
    if (type === "test:start") {
      names.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      let outcome = data.skip || data.todo ? "<skipped/>" : "";
      if (type === "test:fail") {
        const cause = data.details?.error?.cause ?? data.details?.error;
        const frames = (cause instanceof Error ? cause.stack ?? "" : "").split("\n").filter((line) => /^\s+at .*\/box\/(?!\.unit)/.test(line));
        const tag = cause instanceof Error && cause.name !== "AssertionError" ? "error" : "failure";
        outcome = `<${tag} message="${escape(cause)}">${escape(frames.join("\n"))}</${tag}>`;
      }
      cases += `<testcase name="${escape([...names.slice(0, data.nesting), data.name].join("."))}">${outcome}</testcase>`;
    }
  }
  writeFileSync("/box/.report.xml", `<testsuite>${cases}</testsuite>`);
}
