// A home with made-up accounts and work on them.

import { recordTurn } from "../../../lib/accounts/codex/refresh.ts";
import { addCurrentLogin } from "../../../lib/accounts/logins/add.ts";
import { updateUsage } from "../../../lib/accounts/usage/record.ts";
import { withProbeReading } from "../../../lib/accounts/usage/usage.ts";
import { writeNote } from "../../../lib/core/notes.ts";
import { DAY, HOUR, WEEK } from "../../../lib/core/time.ts";
import { insertJobs } from "../../../lib/features/overnight/queue.ts";
import { insertAgent } from "../../../lib/features/subagents/store.ts";
import { version } from "../../../package.json";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox } from "../../support/sandbox.ts";

const NAMES = ["work", "personal", "studio"];

/** Unless `isFetched`, no client is on the PATH, so the figures stay as they are put. */
export async function dashboardSandbox(accounts: number, { isFetched = false } = {}): Promise<Sandbox> {
  const box = new Sandbox();
  for (const name of isFetched ? [] : ["claude", "codex"]) box.tools.remove(name);
  const ctx = contextIn(box);
  const now = ctx.now();
  for (let number = accounts; number >= 1; number--) {
    const alias = NAMES[number - 1] ?? `team${number}`;
    logIn(box, box.service.addAccount(alias, { usage: { fiveHour: 37 } }));
    const id = (await addCurrentLogin(ctx, { alias, number }))?.account.id ?? "";
    const resetsAt = now + (1.5 + ((number * 3) % 4)) * DAY;
    for (const [at, share] of isFetched ? [] : readings(resetsAt, now)) {
      const limits = [
        { kind: "five_hour" as const, percent: (number * 86) % 97, resetsAt: now + 1.41 * HOUR },
        { kind: "weekly" as const, percent: ((number * 64) % 99) * share, resetsAt },
        { kind: "model" as const, model: "Fable", percent: (number * 41) % 95, resetsAt },
      ];
      updateUsage(ctx, id, (usage) => withProbeReading(usage, { limits }, at));
    }
  }
  return box;
}

export function addCodex(box: Sandbox, name: string): void {
  const ctx = contextIn(box);
  const account = { name, home: box.path(name === "primary" ? ".codex" : `.codex-accounts/${name}`) };
  box.write(`${account.home}/auth.json`, "{}");
  const resetsAt = ctx.now() + 2.5 * DAY;
  for (const [readAt, share] of readings(resetsAt, ctx.now())) {
    const windows = [
      { minutes: 300, percent: 18, resetsAt: ctx.now() + 3 * HOUR },
      { minutes: 10_080, percent: 47 * share, resetsAt },
    ];
    recordTurn(ctx, account, { bucket: { id: "codex", windows, readAt } });
  }
}

/** A session, a subagent, a night job and a machine, each with `text` where a person's words go. */
export function addWork(box: Sandbox, text = "parser"): void {
  const ctx = contextIn(box);
  const now = ctx.now();
  const session = { pid: process.pid, sessionId: "s1", name: text, status: "busy", cwd: box.project };
  box.writeJson(`.claude/sessions/${process.pid}.json`, session);
  const account = { id: "a", number: 2, email: "", alias: "personal" };
  insertAgent(ctx, {
    ...{ id: "agent-1", name: "reviewer", summary: `Review the ${text}`, cwd: box.project, model: "opus" },
    ...{ grant: { mode: "manual", flags: [] }, reach: { pools: [], only: [] }, account, servedBy: [account] },
    ...{ createdAt: now - HOUR / 4, updatedAt: now, outcome: "done" },
  });
  const job = { id: "20270102-abc123", prompt: `Document the ${text}`, createdAt: now, sessionId: "s2", attempts: 0 };
  insertJobs(ctx, [{ ...job, status: "queued" }]);
  box.writeJson(`${ctx.paths.data}/machines.json`, { hosts: ["mini"] });
  // It never answers, so the report below stays the last one.
  box.tools.standIn("ssh", 'while [ -d "$HOME" ]; do sleep 1; done');
  box.write(ctx.paths.settings, "[fleet]\ndeadlineSeconds = 120\n");
  const accounts = [{ number: 1, name: "studio", email: "", live: true, login: "ok" }];
  const state = { sessions: 2, busy: 1, accounts, load: 0.4, cores: 8, memoryUsed: 6e9, memoryTotal: 17e9 };
  writeNote(ctx, "machine", "mini", { host: "mini", seen: { at: now, version, state } });
}

// Times through the week so far, each with the share of today's figure that had been used by then.
function readings(resetsAt: number, now: number): [number, number][] {
  const start = resetsAt - WEEK;
  return [0.05, 0.25, 0.5, 0.75, 1].map((share) => [start + (now - start) * share, share]);
}
