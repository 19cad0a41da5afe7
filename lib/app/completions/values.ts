// The values that an argument can take on this machine. Finding them reads no login and starts no program.
import type { ArgDef } from "citty";
import type { Context } from "../../core/context.ts";

export type Suggestion = [word: string, description: string];

export async function valuesOf(ctx: Context, path: string[], name: string, arg: ArgDef): Promise<Suggestion[]> {
  if ("options" in arg) return (arg.options ?? []).map((option) => [option, ""]);
  if (name === "account") return await (path.some((word) => word.startsWith("codex")) ? codexNames : claudeNames)(ctx);
  if (name === "host" && path.at(-1) !== "add") return await machineNames(ctx);
  if (name !== "key" || !["overkit", "cswap"].includes(path[0] ?? "")) return [];
  return (await import("../settings/table.ts")).SETTINGS.map(({ key, description }) => [key, description]);
}

export async function claudeNames(ctx: Context): Promise<Suggestion[]> {
  const { accounts } = (await import("../../accounts/logins/roster.ts")).glanceAtRoster(ctx);
  return accounts.map(({ alias, email, number }) => {
    const isOwnEmail = email !== "" && accounts.filter((other) => other.email === email).length === 1;
    return [alias ?? (isOwnEmail ? email : String(number)), `Account ${number}, ${email}`];
  });
}

async function codexNames(ctx: Context): Promise<Suggestion[]> {
  return (await import("../../clients/codex/homes.ts")).codexAccounts(ctx).map(({ name }) => [name, "Codex account"]);
}

async function machineNames(ctx: Context): Promise<Suggestion[]> {
  return (await import("../../services/remote/machines.ts")).readMachines(ctx).map((host) => [host, "Machine"]);
}
