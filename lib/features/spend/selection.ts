// Which usage a report covers: its period, and the filters by project, account and session.
import { realpathSync } from "node:fs";
import { basename } from "node:path";
import { type Account, matchAccounts } from "../../accounts/logins/account.ts";
import { repositoryFinder } from "../../accounts/usage/repositories.ts";
import { codexHomes } from "../../clients/codex/homes.ts";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { unlessMissing } from "../../core/files.ts";
import { abbreviatePath, expandPath } from "../../core/paths.ts";
import { oneLine } from "../../core/text.ts";
import { dayOf } from "../../core/time.ts";
import type { TotalKey } from "./ledger.ts";
import { payerName, UNATTRIBUTED } from "./plans.ts";
import { readTitles } from "./titles.ts";

/** Without `since` it starts at the first usage, and without `before` it has no end. The filters are as typed. */
export type Selection = { since?: number; before?: number; project?: string; account?: string; session?: string };

/** How a report names the ledger's entries, and which of them it covers. */
export type Scope = {
  projectOf(folder: string): string;
  accountOf(total: Pick<TotalKey, "client" | "payer">): string;
  titleOf(session: string): string | undefined;
  /** The name of the one account that is covered, if there is such a filter. */
  account?: string;
  covers(total: TotalKey): boolean;
};

export function scopeOf(ctx: Context, selection: Selection, accounts: Account[]): Scope {
  const repositoryOf = repositoryFinder(ctx);
  const [projects, payers] = [new Map<string, string>(), new Map<string, string>()];
  let titles: Map<string, string> | undefined;
  const nameProject = (folder: string): string => abbreviatePath(repositoryOf(folder), ctx.paths.home) || "unknown";
  const projectOf: Scope["projectOf"] = (folder) => projects.getOrInsertComputed(folder, nameProject);
  const accountOf: Scope["accountOf"] = (total) =>
    payers.getOrInsertComputed(total.client + total.payer, () => payerName(total, accounts));
  const titleOf: Scope["titleOf"] = (session) => {
    titles ??= readTitles(ctx);
    return titles.get(session);
  };

  const account = selection.account === undefined ? undefined : resolvePayer(ctx, selection.account, accounts);
  const [word, session] = [selection.project?.toLowerCase(), selection.session?.toLowerCase()];
  const typedPath = selection.project && expandPath(selection.project, ctx.paths.home, ctx.cwd);
  const realPath = typedPath && unlessMissing(() => realpathSync(typedPath));
  // A bare word that is no folder here is a project's name, and not a subfolder of the current repository.
  const path = realPath || (word?.includes("/") ? typedPath : undefined);
  const project = path && projectOf(path);
  const isInProject = (name: string): boolean =>
    name === project || name.startsWith(`${project}/`) || basename(name).toLowerCase() === word;
  const isSession = (id: string): boolean =>
    !session || id.toLowerCase().startsWith(session) || !!titleOf(id)?.toLowerCase().includes(session);
  const covers: Scope["covers"] = (total) =>
    (!account || accountOf(total) === account) &&
    (!word || isInProject(projectOf(total.project))) &&
    isSession(total.session);
  return { projectOf, accountOf, titleOf, account, covers };
}

function resolvePayer(ctx: Context, typed: string, accounts: Account[]): string {
  const codex = [...codexHomes(ctx), { name: "" }].map(({ name }) => payerName({ client: "codex", payer: name }, []));
  const claude = (list: Account[]): string[] =>
    list.map(({ id }) => payerName({ client: "claude", payer: id }, accounts));
  const [word, all] = [typed.trim().toLowerCase(), [...claude(accounts), UNATTRIBUTED, ...codex]];
  const exact = all.filter((name) => name.toLowerCase() === word);
  const matches = [exact, claude(matchAccounts(accounts, typed)), codex.filter((name) => name === `codex:${word}`)];
  const [match, other] = matches.find((found) => found.length > 0) ?? [];
  if (match && !other) return match;
  const message = `"${oneLine(typed)}" fits ${other ? "several accounts" : "no account"}.`;
  throw new KitError("UsageError", message, `Choose from: ${oneLine(all.join(", "))}`);
}

/** The local midnight that starts a typed day. A period can end in the future, but cannot start there. */
export function parseDate(flag: "--since" | "--until", text: string, now: number): number {
  const typed = text.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  const at = new Date(`${typed}T00:00`).getTime();
  if (dayOf(at) === typed && at >= 0 && (at <= now || flag === "--until")) return at;
  const limit = flag === "--since" ? " up to today" : "";
  throw new KitError("UsageError", `${flag} takes a date${limit}, such as ${dayOf(now)}, not "${text}".`);
}
