// Decides where every login belongs, and the writes that put it there. A repair and a switch are the same plan.
//
// A refresh token works once, so exactly one store may hold it: the default profile for the live account, and its home
// for any other. The live account's home holds a loan. The writes are ordered so that none removes the only copy of a
// login; a crash between two leaves at worst a duplicate, which the next plan removes.
import {
  compareIssue,
  isLoan,
  isWhole,
  type Login,
  loanOf,
  parseLogin,
  sameLogin,
  withOwner,
} from "../../clients/claude/login.ts";
import { HOUR } from "../../core/time.ts";
import { type Account, accountId, type LoginFacts } from "./account.ts";
import { hasSeen, type Spare } from "./spares.ts";
import { allStores, type Holding, isRegisteredKey, type Store, type Survey } from "./survey.ts";

export type Step =
  | { action: "setAside"; login: Login; store?: Store }
  | { action: "spare"; id: string; spare: Spare }
  | { action: "write"; store: Store; login: Login }
  /** Takes another account's login out of the home of one that has no login to put there. */
  | { action: "clear"; store: Store }
  /** Writes the file beside the store's keychain item. */
  | { action: "lend"; store: Store; login?: Login }
  /** Makes the default profile's config name this account and hold no other account's API key. */
  | { action: "announce"; store: Store; account: Account; dropApiKey: boolean };

type LoginFinding = { account: Account; login: LoginFacts; rejected?: string };

export type Placement = { liveId?: string; steps: Step[]; findings: LoginFinding[] };

/** The account to make live. With `force`, its spare is used if its own store was emptied. */
export type Target = { id: string; force?: boolean };

const SUPERSEDED_KEPT = 12;

export function planPlacement(survey: Survey, target?: Target): Placement {
  const liveNow = currentLiveId(survey);
  const liveId = target?.id ?? liveNow;
  const steps: Step[] = [];
  const findings: LoginFinding[] = [];
  for (const holding of survey.holdings) {
    const { account, home, spare } = holding;
    const isLive = account.id === liveId;
    // With the default profile unreadable there is no telling which login it holds, so none may move.
    if (home.error || survey.shared.error) {
      const isAffected = home.error || account.id === liveNow;
      findings.push({ account, login: isAffected ? { ...account.login, presence: "unreadable" } : account.login });
      steps.push(...spareRenewal(survey, holding));
      continue;
    }
    const isLoggedOut = account.id === liveNow && !survey.shared.login;
    const place = isLoggedOut || (isLive && account.id === liveNow) ? survey.shared : home;
    const { login, losers } = chooseLogin(survey, holding, place, isLive && target?.force === true);
    const wasWiped = storesOf(survey, account).some((store) => store.login?.form === "blank");
    const isSpareSpent = wasWiped && (!login || login === spare?.login);
    findings.push({
      account,
      login: factsOf(login, spare),
      rejected: isSpareSpent ? spare?.login.fingerprint : undefined,
    });
    if (!login && !place.login && spare && !spare.isSignedOut) {
      steps.push({ action: "spare", id: account.id, spare: { ...spare, isSignedOut: true } });
    }
    const holdsAnothers = home.login?.form === "renewable" && home.ownerId !== account.id;
    if (!login && holdsAnothers) steps.push({ action: "clear", store: home });
    if (!login) continue;
    steps.push(...losers.map((loser): Step => ({ action: "setAside", login: loser })));
    steps.push(...placeLogin(survey, holding, login, isLive));
  }
  steps.push(...rescues(survey, steps), ...loansBesideItems(survey, steps));
  return { liveId, steps: steps.sort((one, other) => order(one) - order(other)), findings };
}

/**
 * The owner of the default profile's login. If that is signed out or unreadable, it is the last owner. But a logout
 * parks a setup token or an API key, whose copy in its home would otherwise sign the user in again.
 */
export function currentLiveId({ shared, holdings, lastLiveId }: Survey): string | undefined {
  const isToken = holdings.some(({ account }) => account.id === lastLiveId && account.kind !== "login");
  if (!shared.login) return isToken && !shared.error ? undefined : lastLiveId;
  return holdings.find(({ account }) => account.id === shared.ownerId)?.account.id;
}

/** Stores that hold a working login of an account that is not registered. */
export function unregisteredStores(survey: Survey): Store[] {
  const isRegistered = (id?: string): boolean => survey.holdings.some(({ account }) => account.id === id);
  return allStores(survey).filter(
    ({ login, ownerId, error }) => !error && login && isWhole(login) && !isRegistered(ownerId),
  );
}

export function overwrites(step: Step): step is Extract<Step, { action: "write" | "clear" }> {
  return step.action === "write" || step.action === "clear";
}

function chooseLogin(
  survey: Survey,
  holding: Holding,
  place: Store,
  force: boolean,
): { login?: Login; losers: Login[] } {
  const { account, spare } = holding;
  const isFit = (login: Login): boolean => account.kind !== "login" || login.form === "renewable";
  const [newest, ...older] = storesOf(survey, account)
    .flatMap((store) => (store.login && isFit(store.login) ? [store.login] : []))
    .filter((login) => !spare?.superseded.includes(login.fingerprint))
    .sort((one, other) => compareIssue(other, one, survey.now));
  if (!newest) {
    // The spare restores a login that another replaced, but not one that was signed out or that the client wiped.
    const wasDisplaced = place.login && !(place.login.form === "blank" && place.ownerId === account.id);
    return { login: (wasDisplaced && !spare?.isSignedOut) || force ? spare?.login : undefined, losers: [] };
  }
  const rivals = older.filter((login) => login.fingerprint !== spare?.login.fingerprint);
  const isSpareNewer = spare && compareIssue(spare.login, newest, survey.now) > 0;
  if (spare && (isSpareNewer || mayHaveOtherOwner(newest, spare))) rivals.push(spare.login);
  return { login: newest, losers: rivals.filter((login) => login.fingerprint !== newest.fingerprint) };
}

function placeLogin(survey: Survey, holding: Holding, found: Login, isLive: boolean): Step[] {
  const { account, home, spare, isLinked } = holding;
  const login = ownedBy(account, found);
  // If the default store is a link into the home, a write replaces the link. Otherwise both would hold only the loan.
  const write = (store: Store, content: Login): Step[] =>
    sameLogin(store.login, content) && !(isLinked && store === survey.shared) && !lacksOwner(store.login)
      ? []
      : [{ action: "write", store, login: content }];
  const renew: Step[] =
    sameLogin(spare?.login, login) && !spare?.isSignedOut
      ? []
      : [{ action: "spare", id: account.id, spare: nextSpare(account, spare, found, survey.now) }];
  if (!isLive) return [...renew, ...write(home, login)];
  return [...renew, ...write(survey.shared, login), ...write(home, loanOf(login)), ...announcement(survey, account)];
}

// Spares are updated even while no login may move. Otherwise a renewal and then a `/login` would leave a spent spare.
function spareRenewal({ shared, now }: Survey, { account, home, spare }: Holding): Step[] {
  const [newest] = [shared, home]
    .flatMap(({ login, ownerId }) => (ownerId === account.id && login?.form === "renewable" ? [login] : []))
    .sort((one, other) => compareIssue(other, one, now));
  if (!spare || !newest || hasSeen(spare, newest) || compareIssue(newest, spare.login, now) < 0) return [];
  const kept: Step[] = mayHaveOtherOwner(newest, spare) ? [{ action: "setAside", login: spare.login }] : [];
  return [...kept, { action: "spare", id: account.id, spare: nextSpare(account, spare, newest, now) }];
}

function ownedBy(account: Account, login: Login): Login {
  const [accountUuid = "", organizationUuid] = account.id.split(":");
  return account.kind === "login" ? withOwner(login, { accountUuid, organizationUuid }) : login;
}

function nextSpare(account: Account, spare: Spare | undefined, login: Login, now: number): Spare {
  const isSuccessor =
    spare && spare.login.fingerprint !== login.fingerprint && compareIssue(login, spare.login, now) >= 0;
  const superseded = [...(isSuccessor ? [spare.login.fingerprint] : []), ...(spare?.superseded ?? [])];
  return { login: ownedBy(account, login), superseded: superseded.slice(0, SUPERSEDED_KEPT) };
}

function announcement(survey: Survey, account: Account): Step[] {
  const { shared, sharedApiKey } = survey;
  const named = shared.identity && accountId(shared.identity);
  const isNamed = named === (account.kind === "login" ? account.id : undefined);
  const dropApiKey = account.kind !== "apiKey" && sharedApiKey !== undefined && isRegisteredKey(survey, sharedApiKey);
  return isNamed && !dropApiKey ? [] : [{ action: "announce", store: shared, account, dropApiKey }];
}

// A sign-in that was made over ssh lies in a file beside the keychain item, and is left alone. A copy of a login that is
// kept elsewhere would spend its refresh token, so it becomes a loan, which follows the item from then on.
function loansBesideItems(survey: Survey, steps: Step[]): Step[] {
  const ownerOf = ({ ownerId }: Store): Account | undefined =>
    survey.holdings.find(({ account }) => account.id === ownerId)?.account;
  const isKept = (login: Login): boolean =>
    survey.holdings.some(({ spare }) => hasSeen(spare, login)) ||
    allStores(survey).some((store) => ownerOf(store) && store.login?.fingerprint === login.fingerprint);
  return allStores(survey).flatMap((store): Step[] => {
    const { beside } = store;
    if (store.error || !beside || !(isLoan(beside) || isKept(beside))) return [];
    const written = steps.find((step) => step.action === "write" && step.store === store);
    const owner = ownerOf(store);
    const item = written?.action === "write" ? written.login : store.login && owner && ownedBy(owner, store.login);
    if (!item && isLoan(beside)) return [];
    const login = item && item.form !== "apiKey" ? loanOf(item) : undefined;
    return login && sameLogin(beside, login) ? [] : [{ action: "lend", store, login }];
  });
}

// Sets aside each login that a write would overwrite and that no account keeps.
function rescues(survey: Survey, steps: Step[]): Step[] {
  const unreadable = survey.holdings.filter(({ home }) => home.error).map(({ account }) => account.id);
  const unkept = (store: Store): boolean =>
    unregisteredStores(survey).includes(store) || unreadable.includes(store.ownerId ?? "");
  return steps.flatMap((step): Step[] => {
    if (!overwrites(step)) return [];
    const { store } = step;
    const isKey = step.action === "write" && step.login.form === "apiKey";
    const key = store === survey.shared && isKey ? survey.sharedApiKey : undefined;
    const hiddenKey = key && !isRegisteredKey(survey, key) ? parseLogin({ primaryApiKey: key }) : undefined;
    const logins = [unkept(store) ? store.login : undefined, hiddenKey];
    return logins.flatMap((login): Step[] => (login ? [{ action: "setAside", login, store }] : []));
  });
}

// Copies come before the writes that overwrite their sources: the outgoing login reaches its home before the incoming
// one reaches the default profile, and only then is the incoming home reduced to a loan.
function order(step: Step): number {
  if (step.action !== "write") return { setAside: 0, spare: 1, clear: 5, lend: 5, announce: 6 }[step.action];
  if (isLoan(step.login)) return 5;
  if (step.store.profile.isDefault) return step.store.login && step.store.login.form !== "blank" ? 4 : 2;
  return step.store.login?.form === "renewable" ? 3 : 2;
}

function factsOf(login: Login | undefined, spare: Spare | undefined): LoginFacts {
  const { fingerprint, accessExpiresAt, endsAt, subscription, tier } = login ?? spare?.login ?? {};
  return { presence: login ? "present" : "missing", fingerprint, accessExpiresAt, endsAt, subscription, tier };
}

// Such a login is written back with its owner's ids, or each of its renewals would look like another account's.
function lacksOwner(login: Login | undefined): boolean {
  return login?.form === "renewable" && !login.owner && !login.endsAt;
}

// A renewal seldom changes when a login ends. So unless the ends are known to agree, a new login with no owner in it
// may belong to another account, even if the config still names this one.
function mayHaveOtherOwner(login: Login, spare: Spare | undefined): boolean {
  if (!spare || login.owner || hasSeen(spare, login)) return false;
  return !login.endsAt || !spare.login.endsAt || Math.abs(login.endsAt - spare.login.endsAt) > HOUR;
}

function storesOf(survey: Survey, account: Account): Store[] {
  return allStores(survey).filter((store) => !store.error && store.ownerId === account.id);
}
