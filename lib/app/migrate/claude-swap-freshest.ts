// claude-swap keeps several copies of a login, and only the one with the newest refresh token works. This picks it.
import type { Store } from "../../accounts/logins/survey.ts";
import type { Identity } from "../../clients/claude/global-config.ts";
import { compareIssue, type Login } from "../../clients/claude/login.ts";
import { isSameAccount, newcomerOf } from "./claude-swap-entry.ts";
import type { Slot, StoreContents } from "./claude-swap-store.ts";

/** `live` is the default profile's login, if that is this account's. */
export type PickedLogin = { slot: Slot; login?: Login; live?: Login };

/** A login that may still work and that no account is going to use. */
export type Leftover = { login: Login; identity?: Identity };

type Copy = Leftover & { slot?: Slot };

export function pickLogins(
  contents: StoreContents,
  shared: Omit<Store, "profile">,
  now: number,
): { picks: PickedLogin[]; leftovers: Leftover[] } {
  const { slots, unclaimed, runs } = contents;
  const inProfile = ({ login, identity }: Omit<Store, "profile">): Copy[] =>
    login ? [{ login, identity, slot: ownerOf(slots, login, identity?.emailAddress, identity?.organizationUuid) }] : [];
  const [live] = inProfile(shared);
  const inUse: Copy[] = [
    ...(live ? [live] : []),
    ...runs.filter(({ isStale }) => !isStale).flatMap(inProfile),
    ...slots.flatMap((slot) => (slot.login ? [{ login: slot.login, slot: ownerById(slots, slot.login, slot) }] : [])),
  ];
  const setAside: Copy[] = [];
  // They are read oldest first, so the token that each one replaced has already been given an owner.
  for (const { login, replaces, email, organizationUuid } of unclaimed) {
    const predecessor = [...inUse, ...setAside].find((copy) => copy.login.fingerprint === replaces);
    setAside.push({ login, slot: predecessor?.slot ?? ownerOf(slots, login, email, organizationUuid) });
  }
  const spent = new Set(unclaimed.map(({ replaces }) => replaces));
  // Newest first. A tie keeps the order above.
  const usable = [...inUse, ...setAside]
    .filter(({ login }) => login.form !== "blank" && !spent.has(login.fingerprint))
    .sort((one, other) => compareIssue(other.login, one.login, now));
  const picks = slots.map((slot): PickedLogin => {
    const own = usable.filter((copy) => copy.slot === slot);
    const { login } = own.find((copy) => copy.login.form === "renewable") ?? own[0] ?? {};
    const isLive = live?.slot === slot && live.login.form === login?.form;
    return { slot, login, live: isLive ? live.login : undefined };
  });
  const isPicked = ({ login }: Copy): boolean => picks.some((pick) => pick.login?.fingerprint === login.fingerprint);
  const leftovers = usable
    .filter((copy) => copy !== live && !isPicked(copy) && (!copy.slot || setAside.includes(copy)))
    .map(({ login, slot, identity }) => ({ login, identity: slot ? newcomerOf(slot, login)?.identity : identity }));
  return { picks, leftovers };
}

// The token is better evidence than the profile's config, which still names the previous account after a killed switch.
function ownerOf(slots: Slot[], login: Login, email?: string, organizationUuid?: string): Slot | undefined {
  const matches = (copy?: Login): boolean => copy?.fingerprint === login.fingerprint;
  const byToken = slots.find((slot) => matches(slot.login)) ?? slots.find((slot) => matches(slot.previous));
  const byName = slots.find((slot) => isSameAccount(slot, email, organizationUuid));
  return ownerById(slots, login, byToken ?? (login.form === "renewable" ? byName : undefined));
}

// Newer versions of Claude Code store the owner's id in the login.
function ownerById(slots: Slot[], { owner }: Login, guess: Slot | undefined): Slot | undefined {
  if (!owner) return guess;
  const fits = ({ uuid, organizationUuid }: Slot): boolean =>
    uuid === owner.accountUuid &&
    (!organizationUuid || organizationUuid === (owner.organizationUuid ?? organizationUuid));
  return guess && (!guess.uuid || fits(guess)) ? guess : slots.find(fits);
}
