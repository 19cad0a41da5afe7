import type { Account } from "../../accounts/logins/account.ts";
import { checkAlias } from "../../accounts/logins/registration.ts";
import { expectedError } from "../../core/errors.ts";

/** Another tool's name for an account, unless it is malformed or one of `accounts` has it. */
export function usableAlias(alias: string | undefined, accounts: Account[]): string | undefined {
  try {
    return alias === undefined ? undefined : checkAlias(alias, accounts);
  } catch (error) {
    if (!expectedError(error)) throw error;
    return undefined;
  }
}
