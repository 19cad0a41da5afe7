// The invariants, judged by what the stand-in service saw and what is on disk.
import { readdirSync } from "node:fs";
import { readMoves } from "../../lib/accounts/logins/moves.ts";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { setAsideProfiles } from "../../lib/accounts/logins/spares.ts";
import { recentFailures } from "../../lib/core/failures.ts";
import { SECOND } from "../../lib/core/time.ts";
import { readCredentials } from "../../test/support/logins.ts";
import { accountNameIn } from "../../test/support/openai/account.ts";
import { TEAM_SECRET } from "./model.ts";
import { ACCOUNTS, CODEX_ACCOUNTS, isTeam, RESERVES } from "./places.ts";
import type { Session } from "./sessions.ts";
import { WAKES_PER_HOUR, type World } from "./world.ts";

const LATEST_BLOCK = 30 * SECOND;

/** Each account's refresh token works and is in its one place, and none was ever sent after it was spent. */
export function checkLogins(world: World): void {
  const { box, traffic } = world;
  const { tokens } = box.service;
  for (const { kind, status, account } of traffic.all()) {
    if (kind === "refresh" && status !== 200) world.violate("login", `A spent refresh token of ${account} was sent.`);
  }
  const { accounts, live } = readRoster(box.ctx);
  const stores = [undefined, ...accounts.map(({ home }) => home)];
  for (const name of ACCOUNTS) {
    const account = box.account(name);
    const holders = stores.filter((dir) => {
      const token = readCredentials(box, dir)?.claudeAiOauth?.refreshToken;
      return tokens.works(token) && tokens.grantOf(token)?.account.name === name;
    });
    if (!Bun.deepEquals(holders, [account.id === live?.id ? undefined : account.home], true)) {
      const places = holders.map((dir) => dir ?? "the default profile").join(" and ") || "no store";
      world.violate("login", `The working refresh token of ${name} is in ${places}.`);
    }
  }
}

export function checkCodexLogins(world: World): void {
  for (const name of CODEX_ACCOUNTS) {
    const { tokens } = world.box.readJson(`${name === "primary" ? ".codex" : `.codex-accounts/${name}`}/auth.json`);
    if (accountNameIn(tokens.access_token) !== name) world.violate("login", `Codex's ${name} has another's login.`);
  }
}

/** The team's work goes to its seats alone, titles and other asides included, and they get no other work. */
export function checkPools(world: World): void {
  for (const { kind, account, isTeamWork, isUnattended, sessionId = "", ending } of world.traffic.all()) {
    const origin = `It came from ${world.pins.get(sessionId)?.who ?? sessionId}, and ends ${ending}`;
    if (isTeamWork && !isTeam(account)) world.violate("pool", `The team's work went to ${account}. ${origin}`);
    // A session that is pinned to a seat does the team's work, also in a request that lacks the marker.
    const isOnItsSeat =
      !isUnattended && [...(world.pins.get(sessionId)?.accounts ?? [])].some((name) => name === account);
    if (kind === "turn" && !isTeamWork && !isOnItsSeat && isTeam(account))
      world.violate("pool", `Personal work went to ${account}. ${origin}`);
  }
  if (!world.traffic.all().some(({ isTeamWork }) => isTeamWork)) world.violate("pool", "The team did no work.");
  if (world.openAi.turns.some(({ text }) => text.includes(TEAM_SECRET))) {
    world.violate("pool", "The team's work went to Codex.");
  }
}

export function checkReserves(world: World): void {
  for (const { account = "", isUnattended } of world.traffic.all()) {
    if (isUnattended && account in RESERVES) world.violate("reserve", `Unattended work went to ${account}.`);
  }
}

/** No login dies in the soak, so overkit must never say that one has. */
export function checkNoFalseDeath(world: World): void {
  for (const text of world.box.notifications()) {
    if (/swap-guard login|relogin/.test(text)) world.violate("login", `The user was told: ${text}`);
  }
}

export function checkPins(world: World): void {
  const moves = readMoves(world.box.ctx);
  for (const [id, { who, accounts }] of world.pins) {
    const allowed = new Set([...accounts, ...moves.flatMap(({ subject, to }) => (subject === who ? [to?.alias] : []))]);
    const requests = world.traffic.all().filter(({ sessionId }) => sessionId === id);
    if (requests.length === 0) world.violate("pin", `No request could be traced to ${who}.`);
    for (const { account } of requests) {
      if (!allowed.has(account)) world.violate("pin", `A request of ${who} went out on ${account}.`);
    }
  }
}

/** A wake needs an occasion of its own: a switch, or for a pinned session a new token. */
export function checkWakes(world: World, { identity: { id, who, pin, cwd } }: Session): void {
  const wakes = world.traffic.wakeTimes(id);
  const rotations = world.traffic.rotations().filter(({ account }) => !pin || account === pin);
  const occasions = pin || cwd === "hobby" ? rotations : world.switches();
  if (wakes.length > WAKES_PER_HOUR) world.violate("wake", `${who} was woken ${wakes.length} times.`);
  // An occasion can come between the decision to wake and its request, so only three in a row prove a loop.
  const isLoop = (at: number, index: number): boolean =>
    index >= 2 && !occasions.some((occasion) => occasion.at >= (wakes[index - 2] ?? 0) && occasion.at <= at);
  if (wakes.some(isLoop)) world.violate("wake", `${who} was woken three times in a row with nothing changed.`);
}

/** A block's end is the reset of the limit that caused it. Blocks come and go, so this runs all the while. */
export function checkBlocks(world: World): void {
  for (const name of ACCOUNTS) {
    for (const { kind, at, until } of world.box.blocks(name)) {
      const source = world.caps.find(({ resetsAt }) => resetsAt === until);
      // The end is a guess until the transcript has been read, and when the reset has passed by then.
      const wasCapped = world.caps.some((cap) => cap.name === name && cap.resetsAt > at - LATEST_BLOCK);
      if (source ? source.name === name : wasCapped) continue;
      const limit = source ? `a limit of ${source.name}` : "no limit of its own";
      world.violate("block", `${name} got a ${kind} block at ${new Date(at).toISOString()}, for ${limit}.`);
    }
  }
}

export function checkTidiness(world: World): void {
  const { box } = world;
  for (const { where, message } of recentFailures(box.ctx, 0)) world.violate("tidy", `${where} logged: ${message}`);
  for (const { dir } of setAsideProfiles(box.ctx)) world.violate("tidy", `A login was set aside in ${dir}.`);
  for (const path of readdirSync(box.home, { recursive: true, encoding: "utf8" })) {
    // Notes are disposable, and pruned by age whatever their name. Codex keeps its own lock files.
    if (/\.(lock|tmp)$/.test(path) && !/\/notes\/|^\.codex.*\.lock$/.test(path))
      world.violate("tidy", `${path} was left behind.`);
  }
}
