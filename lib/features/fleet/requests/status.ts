import { statSync } from "node:fs";
import { hostname } from "node:os";
import * as v from "valibot";
import { accountName, loginState } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import { allProfiles, type Roster, readRoster } from "../../../accounts/logins/roster.ts";
import { liveSessions } from "../../../clients/claude/sessions.ts";
import type { Context } from "../../../core/context.ts";
import { shortHash } from "../../../core/text.ts";
import { usesKeychain } from "../../../os/keychain.ts";
import { readLoad } from "../../../os/load.ts";
import { Amount, Count, defineRequest, Label } from "../../../services/remote/protocol.ts";
import { ownReadings, Readings, takeReadings } from "../../../services/remote/readings.ts";

const AccountState = v.object({
  number: Count,
  name: Label,
  email: Label,
  live: v.boolean(),
  login: v.picklist(["ok", "expired", "rejected", "signed-out", "unreadable"]),
});

const MachineState = v.object({
  /** The same by whatever name the machine is reached. Each user's install has its own. */
  id: Label,
  sessions: Count,
  busy: Count,
  accounts: v.pipe(v.array(AccountState), v.maxLength(1000)),
  /** Set when the live login is not a registered account. */
  unregisteredEmail: v.optional(Label),
  load: Amount,
  cores: Count,
  memoryUsed: Amount,
  memoryTotal: Amount,
});

export type MachineState = v.InferOutput<typeof MachineState>;

/** How a machine is doing. Usage readings go both ways with it. */
export const STATUS = defineRequest({
  name: "status",
  input: v.object({ readings: Readings }),
  output: v.object({ state: MachineState, readings: Readings }),
  async answer(ctx, { readings }) {
    // Over ssh a Mac's keychain is usually locked, which says nothing about the logins in it.
    const roster = usesKeychain(ctx) ? readRoster(ctx) : await reconcile(ctx);
    takeReadings(ctx, readings);
    return { state: ownState(ctx, roster), readings: ownReadings(ctx, { refusals: false }) };
  },
});

function ownState(ctx: Context, roster: Roster): MachineState {
  // Headless runs register too, the kit's own probes among them.
  const sessions = allProfiles(ctx, roster)
    .flatMap(liveSessions)
    .filter(({ entrypoint }) => !entrypoint?.startsWith("sdk"));
  return {
    id: installId(ctx),
    sessions: sessions.length,
    busy: sessions.filter(({ status }) => status === "busy").length,
    accounts: roster.accounts.map((account) => ({
      number: account.number,
      name: accountName(account),
      email: account.email,
      live: account.id === roster.live?.id,
      login: loginState(account, ctx.now()),
    })),
    unregisteredEmail: roster.unregisteredEmail,
    ...readLoad(),
  };
}

// Two machines can share a host name, and a cloned disk or a network home shares the folder. Both together tell.
function installId(ctx: Context): string {
  const folder = statSync(ctx.paths.program, { throwIfNoEntry: false });
  return shortHash([hostname(), ctx.paths.program, folder?.ino, folder?.birthtimeMs].join(), 16);
}
