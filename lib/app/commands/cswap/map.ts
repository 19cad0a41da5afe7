import { type Account, accountName, resolveAccount } from "../../../accounts/logins/account.ts";
import { reconcile } from "../../../accounts/logins/reconcile.ts";
import type { Roster } from "../../../accounts/logins/roster.ts";
import { defineCommand, JSON_FLAG } from "../../../core/command.ts";
import type { Context } from "../../../core/context.ts";
import { KitError } from "../../../core/errors.ts";
import { isDirectory } from "../../../core/files.ts";
import { printJson } from "../../../core/json.ts";
import { capitalised, oneLine, paintFor, plural, table } from "../../../core/text.ts";
import { dayOf, formatTime, isoSeconds } from "../../../core/time.ts";
import {
  assign,
  assignAuto,
  mappedAccount,
  mappedName,
  meansFloating,
  projectName,
  setAllowsCodex,
} from "../../../features/projects/assign.ts";
import { isOpenToCodex } from "../../../features/projects/boundary.ts";
import {
  folderMappings,
  isFolder,
  mappedFolder,
  remotePattern,
  typedKey,
} from "../../../features/projects/mappings.ts";

export default defineCommand({
  summary: "Keep a folder or a git remote to an account's pool, or list the mappings",
  examples: [
    "cswap map work ~/code/employer",
    "cswap map work --remote 'github.com/acme/*'",
    "cswap map floating",
    "cswap map --audit",
  ],
  args: {
    account: {
      type: "positional",
      required: false,
      description: "A number, alias or email, or `floating` for the best",
    },
    dir: { type: "positional", required: false, description: "The folder (default: this one)" },
    remote: {
      type: "string",
      valueHint: "PATTERN",
      description: "Map every clone of these remotes, in place of a folder",
    },
    "allow-codex": {
      type: "boolean",
      description: "Let a team's work go to Codex too. Map it again without this to stop",
    },
    audit: {
      type: "boolean",
      description: "Report mapped work that was ever served outside its pool, and exit 1 if any, or 3 if unsure",
    },
    ...JSON_FLAG,
  },
  async run(ctx, { args }) {
    const roster = await reconcile(ctx);
    const { accounts } = roster;
    const allowsCodex = args["allow-codex"] === true;
    if (args.account === undefined && (args.remote !== undefined || allowsCodex))
      throw new KitError("UsageError", "Which account?", "Run: cswap map <account> --remote <pattern>");
    if (args.audit && args.account !== undefined) throw new KitError("UsageError", "--audit takes no account.");
    if (args.audit) return await audit(ctx, roster, args.json);
    const message = args.account && map(ctx, accounts, args.account, typedKey(ctx, args));
    if (message) setAllowsCodex(ctx, { key: typedKey(ctx, args) }, allowsCodex);
    if (args.json) return await printJson(ctx, { mappings: listed(ctx, accounts) });
    await ctx.print(
      message || mappingTable(ctx, accounts) || "No folder is mapped. To map this one: overkit map <account>",
    );
  },
});

function map(ctx: Context, accounts: Account[], typed: string, key: string): string {
  const name = `${isFolder(key) ? "" : "a clone of "}${projectName(ctx, { key })}`;
  if (isFolder(key) && !isDirectory(key))
    throw new KitError("ValidationError", `${name} is not a folder.`, "Name one that exists.");
  if (meansFloating(typed)) {
    const anchor = assignAuto(ctx, { key });
    return `${capitalised(name)} gets the best account in the pool of ${accountName(anchor)} when a session next starts there.`;
  }
  const account = resolveAccount(accounts, typed);
  assign(ctx, { key }, account, "fixed", { trigger: "manual", reason: "chosen with cswap map" });
  return `New sessions in ${name} run on ${accountName(account)}.`;
}

async function audit(ctx: Context, roster: Roster, isJson?: boolean): Promise<number> {
  const { auditMappings } = await import("../../../features/projects/audit.ts");
  const { findings, checked, unreadableLogs } = await auditMappings(ctx, roster);
  const hasLeaked = findings.some(({ account }) => account !== null);
  const code = hasLeaked ? 1 : findings.length + unreadableLogs > 0 ? 3 : 0;
  if (unreadableLogs > 0) await ctx.notice(`${plural(unreadableLogs, "transcript")} could not be read.`);
  if (isJson) {
    const dated = findings.map((one) => ({ ...one, from: isoSeconds(one.from), until: isoSeconds(one.until) }));
    await printJson(ctx, { checked, findings: dated });
    return code;
  }
  const when = (at: number): string => `${dayOf(at)} ${formatTime(at)}`;
  const rows = findings.map(({ project, account, from, until, responses, session }) => [
    projectName(ctx, { key: project }),
    oneLine(account ?? "unknown"),
    `${when(from)} to ${when(until)}`,
    String(responses),
    oneLine(session),
  ]);
  const scope = `The ledger has ${plural(checked, "response")} for mapped work.`;
  if (rows.length === 0) await ctx.print(`${scope} None was served outside its pool.`);
  else {
    const list = table([["Mapping", "Served by", "When", "Responses", "Session"], ...rows]);
    await ctx.print(
      `${scope} These were ${hasLeaked ? "served outside their pool" : "paid for by an unknown account, which may be outside their pool"}:\n${list}`,
    );
  }
  return code;
}

/** A row has a `folder` or a `remote`. */
type MappingRow = {
  folder?: string;
  remote?: string;
  allowsCodex: boolean;
  mode: "fixed" | "auto";
  account: { number: number | null; name: string; email: string; removed: boolean } | null;
  appliesHere: boolean;
  folderExists?: boolean;
};

function listed(ctx: Context, accounts: Account[]): MappingRow[] {
  const here = mappedFolder(ctx)?.key;
  return folderMappings(ctx).map(({ key, mapping }) => {
    const number = mappedAccount(accounts, mapping)?.number ?? null;
    const account = { number, name: mappedName(accounts, mapping), email: mapping.account.email, removed: !number };
    return {
      ...(isFolder(key) ? { folder: key, folderExists: isDirectory(key) } : { remote: remotePattern(key) }),
      allowsCodex: isOpenToCodex(mapping),
      mode: mapping.mode === "fixed" ? "fixed" : "auto",
      account: mapping.mode === "unplaced" ? null : account,
      appliesHere: key === here,
    };
  });
}

function mappingTable(ctx: Context, accounts: Account[]): string {
  const paint = paintFor(ctx);
  const rows = listed(ctx, accounts).map(
    ({ folder, remote, mode, account, appliesHere, folderExists, allowsCodex }) => [
      `${appliesHere ? paint("green", "●") : " "} ${folder ? projectName(ctx, { key: folder }) : oneLine(`remote ${remote}`)}`,
      mode === "fixed" ? oneLine(account?.name ?? "") : `floating${account ? `, on ${account.name}` : ""}`,
      allowsCodex ? "" : "no Codex",
      paint(
        "red",
        [account?.removed && "account removed", folderExists === false && "folder gone"].filter(Boolean).join(", "),
      ),
    ],
  );
  return table(rows, ctx.columns());
}
