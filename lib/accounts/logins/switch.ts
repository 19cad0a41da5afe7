import { isRenewalDue } from "../../clients/claude/login.ts";
import { credentialsPath, globalConfigPath } from "../../clients/claude/profile.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { followLinks, requireRoomForLogin, requireWritable } from "../../core/files.ts";
import { dayOf } from "../../core/time.ts";
import { type Account, accountName, type LoginState, loginState, reloginCommand } from "./account.ts";
import { LOCK_WAIT_MS, lockTimeout } from "./exclusive.ts";
import { requireOwnMachine } from "./machine.ts";
import type { Cause } from "./moves.ts";
import { currentLiveId } from "./placement.ts";
import { readRoster } from "./roster.ts";
import { type RequestedSwitch, type Settled, trySettle } from "./settle.ts";

export type SwitchRequest = Cause & {
  /** Go ahead although the login looks dead. */
  force?: boolean;
  /** Switch only if this account is still the live one, so that sessions capped together share one switch. */
  onlyFrom?: Account;
  waitMs?: number;
  /** Called once if a client's refresh is keeping the switch waiting. */
  onWait?(): void;
};

/** `to` is whoever is live afterwards. */
export type SwitchResult = { switched: boolean; from?: Account; to?: Account };

const DEAD_LOGINS: Partial<Record<LoginState, string>> = {
  expired: "has expired",
  rejected: "was rejected by the server",
  "signed-out": "is signed out",
};

/** Makes the account live. Open sessions on the default profile use it from their next request. */
export async function switchAccount(ctx: Context, target: Account, request: SwitchRequest): Promise<SwitchResult> {
  const requested: RequestedSwitch = {
    id: target.id,
    force: request.force,
    cause: { trigger: request.trigger, reason: request.reason },
    approve(survey, plan) {
      if (request.onlyFrom && currentLiveId(survey) !== request.onlyFrom.id) return false;
      checkSwitch(ctx, target, { survey, plan }, request.force);
      return true;
    },
  };
  // An open session renews a lapsed login as soon as it is live.
  await requireOwnMachine(ctx);
  using _notice = setTimeout(() => request.onWait?.(), 1000);
  const settled = await trySettle(ctx, { waitMs: request.waitMs ?? LOCK_WAIT_MS, requested });
  if (!settled) throw lockTimeout(ctx);
  const { accounts } = readRoster(ctx);
  const [from, to] = [currentLiveId(settled.survey), settled.plan.liveId].map((id) =>
    accounts.find((one) => one.id === id),
  );
  return { switched: from !== to, from, to };
}

/** Why the account cannot be used until its owner signs in again, if that is so. */
export function deadLoginError(account: Account, now: number): KitError | undefined {
  const cause = DEAD_LOGINS[loginState(account, now)];
  if (!cause) return undefined;
  return new KitError(
    "SwitchError",
    `The login of ${accountName(account)} ${cause}.`,
    `Run: ${reloginCommand(account)}`,
  );
}

export function requireWorkingLogin(account: Account, now: number): void {
  const dead = deadLoginError(account, now);
  if (dead) throw dead;
}

function checkSwitch(ctx: Context, target: Account, { survey, plan }: Omit<Settled, "stamp">, force = false): void {
  const parties = [target.id, currentLiveId(survey)];
  const homes = survey.holdings.filter(({ account }) => parties.includes(account.id)).map(({ home }) => home);
  for (const store of [survey.shared, ...homes]) if (store.error) throw store.error;
  // A write that failed later would leave the switch half made.
  for (const { profile } of [survey.shared, ...homes]) requireWritable(credentialsPath(profile));
  requireWritable(followLinks(globalConfigPath(survey.shared.profile)));
  const finding = plan.findings.find(({ account }) => account.id === target.id);
  if (!finding) throw new KitError("AccountNotFoundError", `${accountName(target)} has just been removed.`);
  // It may be on a disk of its own, and is written only after its refresh token has been copied to the default profile.
  if (target.adopted) requireRoomForLogin(target.home);
  if (target.kind === "login" && isRenewalDue(finding.login, ctx.now())) requireRoomForLogin(survey.shared.profile.dir);
  const account = { ...finding.account, login: finding.login, rejected: finding.rejected ?? finding.account.rejected };
  const dead = deadLoginError(account, ctx.now());
  const isPresent = finding.login.presence === "present";
  if (!dead || (force && isPresent)) return;
  if (!isPresent || loginState(account, ctx.now()) !== "expired") throw dead;
  const doubt = `That goes by this machine's date, ${dayOf(ctx.now())}; if it is wrong, set the clock.`;
  throw new KitError(dead.type, `${dead.message} ${doubt}`, dead.fix);
}
