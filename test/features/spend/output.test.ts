import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { DAY } from "../../../lib/core/time.ts";
import { formatCount, formatShortUsd, spendText } from "../../../lib/features/spend/summary.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { replyRow } from "../../support/transcripts.ts";
import { waitFor } from "../../support/wait.ts";
import { spend, TRANSCRIPT } from "./spend.ts";

async function weekOnTwoPlans(box) {
  for (const name of ["alice", "bob"]) {
    logIn(box, box.service.addAccount(name, { plan: "ultra" }));
    await box.succeed(["cswap", "add"]);
  }
  const rows = [0, 6, 7].map((daysAgo) =>
    replyRow({ id: `${daysAgo}`, at: Date.now() - daysAgo * DAY, output: 35.84e6 }),
  );
  box.write(TRANSCRIPT, rows.join(""));
}

test("a week's whole report fits a narrow terminal", async () => {
  await using box = new Sandbox();
  await weekOnTwoPlans(box);
  const text = await box.succeed(["swap-guard", "spend"], { env: { COLUMNS: "50" } });
  expect(text).toStartWith("$1,792.00 at API prices");
  expect(text).toContain("19.2× the $93.33");
  expect(text.match(/^\d{4}-.*[█░]$/gm)).toHaveLength(7);
  const tables = text.split("\n\n").slice(1, -1).join("\n");
  expect(Math.max(...tables.split("\n").map((row) => row.length))).toBeLessThanOrEqual(50);
  expect(await box.succeed(["swap-guard", "swap", "spend", "8", "project"])).toMatch(/user\/project .* \$2,688.00/);
});

test("the statusline gets the week's figure from a background refresh, unless it is hidden", async () => {
  await using box = new Sandbox();
  await weekOnTwoPlans(box);
  const render = (env = {}) => box.succeed(["statusline"], { env, stdin: JSON.stringify({ session_id: "session" }) });
  await waitFor(async () => (await render()).includes("💵 $1.8k/7d · 19.2× plan"));
  expect(await render({ SWAP_HIDE_SPEND: "1" })).not.toContain("💵");
});

test("the tick feeds the ledger of someone who has no statusline", async () => {
  await using box = new Sandbox();
  box.write(TRANSCRIPT, replyRow({ id: "1", output: 1e6 }));
  await box.succeed(["overkit", "tick"]);
  await waitFor(() => spendText(contextIn(box)));
  rmSync(box.path(TRANSCRIPT));
  expect((await spend(box)).total.costUsd).toBe(25);
});

test("names stay text in the terminal, the CSV and the page", async () => {
  await using box = new Sandbox();
  const [model, cwd] = ["<script>alert(1)</script>\x1b[2J", '=SUM(1,2);@x"\n<img src=x>'];
  box.write(TRANSCRIPT, replyRow({ id: "1", output: 1, model, cwd, session: "__proto__" }));
  expect(await box.succeed(["swap-guard", "spend"])).not.toContain("\x1b");
  const csv = await box.succeed(["swap-guard", "spend", "--csv", "--by", "project"]);
  expect(csv.split("\n")[1]).toBe(`"'=SUM(1,2);'@x"" <img src=x>",claude,1,0,1,0,0,0,0,,true`);
  expect(Object.keys((await spend(box)).bySession)).toEqual(["__proto__"]);
  await box.succeed(["swap-guard", "spend", "--html", "spend.html"]);
  const page = box.read("project/spend.html");
  expect(page).toContain("&lt;script&gt;");
  expect(page).not.toMatch(/<script|<img|https?:/);
});

test.each([
  ["--days 0", "--days takes a whole number"],
  ["--since 2026-02-30", "--since takes a date"],
  ["--all --days 3", "--days and --all do not go together"],
  ["--csv --html x", "--csv and --html do not go together"],
  ["--until yesterday", "--until takes a date"],
  ["--since 2026-03-02 --until 2026-03-01", "--until is before --since"],
  ["--account nobody", "fits no account"],
  ["--limits --by day", "--by takes one of project, session, model"],
  ["--plans --project x", "--plans and --project do not go together"],
  ["--by colour", "--by takes one of"],
  ["--html .", "--html takes the name of a file"],
])("%s is refused with the reason", async (flags, reason) => {
  await using box = new Sandbox();
  const { code, stderr } = await box.run(["swap-guard", "spend", ...flags.split(" ")]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(reason)]);
});

test("short figures round up into the next unit", () => {
  expect([999, 999.6, 1849, 9960, 999_999].map(formatCount)).toEqual(["999", "1.0k", "1.8k", "10k", "1.0M"]);
  expect([4.2, 812.4].map(formatShortUsd)).toEqual(["$4.20", "$812"]);
});

test("only the terminal table is cut to the 25 most expensive rows", async () => {
  await using box = new Sandbox();
  const rows = Array.from({ length: 30 }, (_, id) => replyRow({ id: `${id}`, session: `s${id}`, input: id * 1e6 + 1 }));
  box.write(TRANSCRIPT, rows.join(""));
  const bySession = ["swap-guard", "spend", "--by", "session"];
  expect(await box.succeed(bySession)).toMatch(/Cost\ns29 (.*\n){24}s5 .*\n5 more, listed by --csv .* \$50\.00\n/);
  expect((await box.succeed([...bySession, "--csv"])).trim().split("\n")).toHaveLength(31);
});
