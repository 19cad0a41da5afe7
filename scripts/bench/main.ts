// bun run bench            every suite
// bun run bench <suite>…   those suites
import { table } from "../../lib/core/text.ts";
import { prepareBench } from "./prepare.ts";
import type { Result } from "./suite.ts";
import { SUITES } from "./suites.ts";

const HEADINGS = ["Work", "overkit", "Against", "Ratio", "Target", ""];

function verdict({ value, peer, target }: Result): string {
  if (Number.isNaN(value)) return "not measured";
  if (target === undefined) return "";
  return value / (peer?.value ?? 1) <= target ? "met" : "missed";
}

function cells(result: Result): string[] {
  const { work, unit, value, peer, target } = result;
  const amount = (figure: number): string => `${figure.toFixed(unit === "processes" ? 0 : 1)} ${unit}`;
  return [
    work,
    amount(value),
    peer ? `${peer.name} ${amount(peer.value)}` : "",
    peer ? `${(value / peer.value).toFixed(2)}×` : "",
    target === undefined ? "" : `≤ ${target}${peer ? "×" : ` ${unit}`}`,
    verdict(result),
  ];
}

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(SUITES, name));
if (unknown !== undefined) {
  console.error(`There is no suite named ${unknown}. Choose from: ${Object.keys(SUITES).join(", ")}.`);
  process.exit(2);
}

using bench = prepareBench();
for (const [name, load] of Object.entries(SUITES)) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  console.error(`Measuring ${name}`);
  const results = await (await load()).default(bench);
  console.log(`${table([HEADINGS, ...results.map(cells)])}\n`);
  if (results.some((result) => verdict(result) === "missed")) process.exitCode = 1;
}
