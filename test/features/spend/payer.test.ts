import { expect, test } from "bun:test";
import { existsSync, utimesSync } from "node:fs";
import { logMove } from "../../../lib/accounts/logins/moves.ts";
import { noteSessionProfile, readProfileUses } from "../../../lib/accounts/usage/session-profile.ts";
import { pruneNotes, writeNote } from "../../../lib/core/notes.ts";
import { DAY } from "../../../lib/core/time.ts";
import { ledgerDatabase, noCounts, readTotals, recordCalls } from "../../../lib/features/spend/ledger.ts";
import { accountOfPayer, nextChange, payerOf } from "../../../lib/features/spend/payer.ts";
import { buildReport } from "../../../lib/features/spend/report.ts";
import { scanLogs } from "../../../lib/features/spend/scan.ts";
import { contextIn } from "../../support/context.ts";
import { metered } from "../../support/metered.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { organizationRow, replyRow } from "../../support/transcripts.ts";
import { boxWith } from "../swap/account-sandbox.ts";
import { TRANSCRIPT } from "./spend.ts";

const accounts = ["ann:team", "ben:team", "cat:solo"].map((id, index) => metered(index + 1, { id }).account);
const swaps = [
  { at: 300, from: { id: "ben:team" }, to: { id: "cat:solo" } },
  { at: 200, from: { id: "ann:team" }, to: { id: "ben:team" } },
  { at: 100, to: { id: "ann:team" } },
];
const shared = { at: 100, profile: { dir: "/default", isDefault: true }, hasOwnKey: false };
const pinned = { at: 100, profile: { dir: "/homes/1", isDefault: false }, hasOwnKey: false };

test.each([
  ["the seat that was live", 250, "team", [shared], "ben:team"],
  ["the pinned seat, whoever is live", 250, "team", [pinned], "ann:team"],
  ["the profile of a resumed session", 250, "team", [shared, { ...pinned, at: 240 }], "ann:team"],
  ["the profile before that resume", 230, "team", [shared, { ...pinned, at: 240 }], "ben:team"],
  ["the old account, for a reply under way at a swap", 301, "team", [shared], "ben:team"],
  ["the one account of an organization, before any swap was logged", 50, "solo", [], "cat:solo"],
  ["nobody, when either seat may have served it", 50, "team", [], undefined],
  ["nobody, when the organization is not registered", 250, "other", [shared], undefined],
  ["nobody, with no organization and no known profile", 250, "", [], undefined],
  ["nobody, when an unpinned session was not on its login", 250, "", [shared], undefined],
  ["nobody, when a pinned session had a key of its own", 250, "", [{ ...pinned, hasOwnKey: true }], undefined],
])("a call goes to %s", (_name, at, organization, uses, expected) => {
  const payer = payerOf({ at, organization }, { roster: { accounts, liveSince: 0 }, swaps, uses, home: "" });
  expect(accountOfPayer(payer, accounts)?.id).toBe(expected);
});

test("a compaction goes to the account that is live, or else to that of the last reply", () => {
  const evidence = { roster: { accounts, liveSince: 0 }, swaps, home: "", lastPayer: "ben:team" };
  const payers = [[shared], []].map((uses) => payerOf({ at: 350, organization: "" }, { ...evidence, uses }));
  expect(payers).toEqual(["cat:solo", "ben:team"]);
});

test("neighbouring replies are told apart by a swap, a resume or the size of the prompt", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  const uses = [shared, { ...pinned, at: 240 }];
  const evidence = { roster: { accounts, liveSince: 0 }, swaps, uses, home: "" };
  const label = { model: "m", session: "s", project: "", organization: "team", fast: false, usOnly: false };
  const prompts = { 150: 1, 200: 100_000, 210: 100_001, 220: 2, 240: 4 };
  const calls = Object.entries(prompts).map(([at, input]) => ({ ...noCounts(), ...label, key: +at, at: +at, input }));
  recordCalls(ledgerDatabase(ctx), "claude", calls, (call) => ({
    payer: payerOf(call, evidence),
    until: nextChange(call.at, evidence),
  }));
  expect(readTotals(ctx, 0, 1000).map(({ payer, promptOver, input }) => [payer, promptOver, input])).toEqual([
    ["ann:team", 0, 5],
    ["ben:team", 0, 100_002],
    ["ben:team", 100_000, 100_001],
  ]);
});

test("a call finds its seat however many swaps have come since", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  const timeOf = (swap: number) => 1e12 + swap * 1000;
  for (let swap = 0; swap < 300; swap++)
    logMove(ctx, {
      trigger: "manual",
      reason: "",
      at: timeOf(swap),
      to: metered(1, { id: `seat${swap}:team` }).account,
    });
  const replies = [299, 200, 199, 3].map((swap) => replyRow({ id: `r${swap}`, at: timeOf(swap) + 1, input: swap }));
  box.write(TRANSCRIPT, organizationRow("team") + replies.join(""));
  await scanLogs(ctx, { accounts: [], liveSince: 0 });
  expect(Object.fromEntries(readTotals(ctx, 0, 2e12).map(({ payer, input }) => [payer, input]))).toEqual({
    "seat299:team": 299,
    "seat200:team": 200,
    "seat199:team": 199,
    "seat3:team": 3,
  });
});

test("a session on a key of its own adds nothing to what the plans gave", async () => {
  await using box = await boxWith({ alice: {} });
  const at = Date.now() - 1000;
  const before = contextIn(box, { now: () => at - 1000 });
  noteSessionProfile(before, "keyed", shared.profile, { CLAUDE_CODE_USE_BEDROCK: "1" });
  const replies = ["keyed", "unknown"].map((session) => replyRow({ id: session, session, at, input: 1e6 }));
  box.write(TRANSCRIPT, replies.join(""));
  const { rows, multiple, planCostUsd } = await buildReport(box.ctx, {});
  expect(rows("account")).toMatchObject([{ name: "unattributed", costUsd: 10 }]);
  expect(multiple * planCostUsd).toBeCloseTo(5);
});

test("the session profiles that 0.1.0 noted outlast the pruning of notes", async () => {
  await using box = new Sandbox();
  const ctx = contextIn(box);
  const writeOldNote = (topic, key, note, daysAgo) => {
    writeNote(ctx, topic, key, note);
    const at = new Date(ctx.now() - daysAgo * DAY);
    utimesSync(`${ctx.paths.data}/notes/${topic}/${key}.json`, at, at);
  };
  for (let day = 1; day < 40; day++) writeOldNote("other", `day${day}`, {}, day);
  writeOldNote("session-profile", "old", { stays: [shared, pinned] }, 60);
  writeOldNote("session-profile", "damaged", { stays: "?" }, 60);

  pruneNotes(ctx);
  noteSessionProfile(ctx, "old", shared.profile, {});
  noteSessionProfile(ctx, "old", shared.profile, {});
  pruneNotes(ctx);

  expect(existsSync(`${ctx.paths.data}/notes/session-profile/old.json`)).toBe(false);
  expect(readProfileUses(ctx, "old")).toEqual([shared, pinned, { ...shared, at: expect.any(Number) }]);
  expect(readProfileUses(ctx, "damaged")).toEqual([]);
});
