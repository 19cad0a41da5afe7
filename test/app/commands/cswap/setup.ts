import { readRoster } from "../../../../lib/accounts/logins/roster.ts";
import type { AccountOptions } from "../../../support/anthropic/account.ts";
import { contextIn } from "../../../support/context.ts";
import { logIn } from "../../../support/logins.ts";
import type { Sandbox } from "../../../support/sandbox.ts";

/** Registers an account for each name, numbered in order and with the first one live. */
export async function register(box: Sandbox, ...names: string[]) {
  for (const [index, name] of [...names.entries()].reverse()) {
    logIn(box, box.service.addAccount(name));
    await box.succeed(["cswap", "add", "--alias", name, "--slot", String(index + 1)]);
  }
}

/** Registers a new account under the next number, and leaves it live. */
export async function registerNext(box: Sandbox, name: string, options?: AccountOptions) {
  logIn(box, box.service.addAccount(name, options));
  await box.succeed(["cswap", "add", "--alias", name]);
}

/** The account as the stand-in service knows it. */
export function seat(box: Sandbox, name: string) {
  const found = box.service.accounts.find((account) => account.name === name);
  if (!found) throw new Error(`The service has no account ${name}.`);
  return found;
}

/** The account as overkit knows it. */
export function registered(box: Sandbox, alias: string) {
  const found = readRoster(contextIn(box)).accounts.find((account) => account.alias === alias);
  if (!found) throw new Error(`${alias} is not registered.`);
  return found;
}

export async function cswapJson(box: Sandbox, ...args: string[]) {
  return JSON.parse((await box.run(["cswap", ...args, "--json"])).stdout);
}

/** Gets every account's figures. A launch or a slash command waits only seconds for them, and then does without. */
export const probeAll = (box: Sandbox) => box.succeed(["cswap", "list", "--wait", "100"]);

export const pinnedTo = (name: string) => ({ command: ["cswap", "run", name, "--"] });
