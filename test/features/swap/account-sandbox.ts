// A machine with registered accounts, of which the first is live.

import { resolveAccount } from "../../../lib/accounts/logins/account.ts";
import { addCurrentLogin } from "../../../lib/accounts/logins/add.ts";
import { readMoves } from "../../../lib/accounts/logins/moves.ts";
import { readRoster } from "../../../lib/accounts/logins/roster.ts";
import { readUsage, updateUsage } from "../../../lib/accounts/usage/record.ts";
import { activeBlocks, withProbeReading } from "../../../lib/accounts/usage/usage.ts";
import type { Account, AccountOptions } from "../../support/anthropic/account.ts";
import { contextIn } from "../../support/context.ts";
import { logIn } from "../../support/logins.ts";
import { Sandbox, type SandboxOptions } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";

export class AccountSandbox<Name extends string> extends Sandbox {
  readonly ctx = contextIn(this);
  readonly seats = {} as Record<Name, Account>;

  account(name: Name) {
    return resolveAccount(readRoster(this.ctx).accounts, name);
  }

  blocks(name: Name) {
    return activeBlocks(readUsage(this.ctx, this.account(name).id), Date.now());
  }

  /** overkit's switches, oldest first, as "trigger: from > to". */
  switches() {
    const moves = readMoves(this.ctx).filter(({ trigger }) => trigger !== "login");
    return moves.reverse().map(({ trigger, from, to }) => `${trigger}: ${from?.alias} > ${to?.alias}`);
  }

  /** The model requests of conversations, as "account status". */
  turns() {
    return this.service.requests("turn").map(({ account, status }) => `${account} ${status}`);
  }

  notifications() {
    return ["notify-send", "osascript"].flatMap((name) => this.tools.calls(name).map((args) => args.join(" ")));
  }

  notified(expected: RegExp) {
    return waitFor(
      () => this.notifications().find((text) => expected.test(text)),
      () => `a notification like ${expected} among: ${this.notifications().join("\n")}`,
    );
  }

  /** Records the stand-in service's meters, as a probe would have. */
  recordUsage(name: Name) {
    const at = Date.now();
    const limits = Object.entries(this.seats[name].meters).map(([limit, { percent, resetsAt }]) => {
      if (limit === "fiveHour") return { kind: "five_hour" as const, percent, resetsAt };
      if (limit === "week") return { kind: "weekly" as const, percent, resetsAt };
      return { kind: "model" as const, model: limit, percent, resetsAt };
    });
    const probe = { startedAt: at, failures: 0, succeededAt: at };
    updateUsage(this.ctx, this.account(name).id, (usage) => ({ ...withProbeReading(usage, { limits }, at), probe }));
  }

  ageProbe(name: Name) {
    updateUsage(this.ctx, this.account(name).id, (usage) => ({ ...usage, probe: undefined }));
  }

  configure(toml: string) {
    this.write(".config/overkit/config.toml", toml);
  }
}

/** Registered an hour ago, so that no request is taken to have crossed a switch. */
export async function boxWith<Name extends string>(
  seats: Record<Name, AccountOptions>,
  options: SandboxOptions = {},
): Promise<AccountSandbox<Name>> {
  const box = new AccountSandbox<Name>(options);
  const past = contextIn(box, { now: () => Date.now() - 3_600_000 });
  for (const [index, name] of [...(Object.keys(seats) as Name[]).entries()].reverse()) {
    box.seats[name] = box.service.addAccount(name, seats[name]);
    logIn(box, box.seats[name]);
    await addCurrentLogin(past, { alias: name, number: index + 1 });
    box.recordUsage(name);
  }
  return box;
}

export async function installedBoxWith<Name extends string>(
  seats: Record<Name, AccountOptions>,
  options: SandboxOptions = {},
): Promise<AccountSandbox<Name>> {
  const box = await boxWith(seats, options);
  await box.succeed(["overkit", "install", "--policy", "--codex"]);
  return box;
}
