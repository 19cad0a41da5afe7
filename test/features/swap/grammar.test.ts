import { expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import onTyped from "../../../lib/app/hooks/on-typed.ts";
import { refusalFromMessage } from "../../../lib/clients/claude/limits.ts";
import { accountIn } from "../../support/logins.ts";
import { boxWith } from "./account-sandbox.ts";

const typed = async (box, args, name = "overkit:swap") =>
  (await onTyped(box.ctx, { session_id: "own", command_name: name, command_args: args } as never))?.answer;

test("/swap auto accepts exactly its own words, in any order and case", async () => {
  await using box = await boxWith({ work: {} });
  expect(await typed(box, "auto")).toMatch(/before a limit +off[\s\S]*Instant swap at a limit +on[\s\S]*errors +off/);
  expect(await typed(box, "auto instnt off")).toContain('"instnt off" is not a setting');
  expect(await typed(box, "auto on off")).toContain("is not a setting");
  expect(box.exists(".config/overkit/config.toml")).toBe(false);
  for (const words of ["OFF instant auto", " auto  on ", "retry auto on"]) await typed(box, words);
  expect(Bun.TOML.parse(box.read(".config/overkit/config.toml"))).toEqual({
    swap: { instant: false, retry: true },
    autoswitch: { enabled: true },
  });
  expect(await typed(box, "instant on")).toBe("Instant swap at a limit is on.");
  expect(await typed(box, "retry")).toMatch(/^Resume after server errors +on +\/swap retry off$/);
});

test("only a mistake in overkit's own /swap is answered with a fix", async () => {
  await using box = await boxWith({ work: {}, personal: {} });
  expect(await typed(box, "nobody")).toBe('There is no account "nobody". Choose from: 1 work, 2 personal.');
  expect(await typed(box, "work personal")).toContain("more than one name");
  expect(await typed(box, "relogin")).toContain("/swap relogin <account>");
  expect(await typed(box, "add work")).toContain("already called work");
  expect(await typed(box, "help")).toContain("/swap relogin <account>");
  expect(await typed(box, "personal", "swap")).toBeUndefined();
  expect(accountIn(box)).toBe("work");
  box.write(`${box.account("personal").home}/.credentials.json`, "{}");
  expect(await typed(box, "personal force")).toBe("The login of personal is signed out. Type: /swap relogin personal");
  expect(await box.run(["swap-guard", "swap", "nobody"])).toMatchObject({ code: 1, stdout: "" });
});

test("whoami, sessions and preflight report on the sessions around the caller", async () => {
  await using box = await boxWith({ work: {}, personal: {} });
  const json = async (...args) => JSON.parse((await box.run(["swap-guard", ...args])).stdout);
  expect(await box.run(["swap-guard", "whoami"])).toMatchObject({ code: 1 });
  expect(await json("whoami")).toEqual({ error: "not-in-session" });
  const own = { pid: process.pid, sessionId: "own", status: "busy", novel: true };
  box.writeJson(`.claude/sessions/${process.pid}.json`, own);
  expect(await json("whoami")).toEqual(own);
  const target = { number: 2, email: "personal@example.com" };
  expect(await json("preflight", "personal")).toMatchObject({ verdict: "ok", target, busy: [] });
  expect(await json("preflight", "nobody")).toMatchObject({ verdict: "unknown-target", target: null });

  const other = { pid: box.start(["cat"]).pid, sessionId: "old", cwd: "/p", kind: "interactive", entrypoint: "cli" };
  box.writeJson(`.claude/sessions/${other.pid}.json`, other);
  expect(await json("preflight", "2")).toMatchObject({ verdict: "busy", busy: [{ status: "unknown" }] });
  const transcript = box.write(".claude/projects/p/old.jsonl", "");
  expect(await json("sessions")).toEqual([{ ...other, status: "busy", statusSource: "transcript" }]);
  utimesSync(transcript, 0, Date.now() / 1000 - 121);
  expect((await json("preflight", "2")).verdict).toBe("ok");
});

test.each([
  ["You've hit your 5-hour limit · resets 9am (UTC) · out of usage credits", { kind: "five_hour" }],
  ["You've hit your monthly spend limit · raise it · your 5-hour limit resets 9am (UTC)", { kind: "five_hour" }],
  ["You've hit your weekly limit · resets Jan 5, 7am (UTC)", { kind: "weekly" }],
  ["You've reached your Fable limit. Switch to another model", { kind: "model", model: "Fable" }],
  ["You've hit your limit · resets 9am (UTC)", { kind: "other" }],
  ["API Error: Server is temporarily limiting requests (not your usage limit) · Rate limited", undefined],
])("the limit in %p is recognised", (message, refusal) => {
  expect(refusalFromMessage(message)).toEqual(refusal as never);
});
