// The database and the labels each stand in for the other.
import type { Context } from "../../core/context.ts";
import type { Account } from "./account.ts";
import { nextNumber } from "./account.ts";
import { type Label, readLabels, writeLabel } from "./labels.ts";
import { readIdentity, readRoster } from "./roster.ts";
import { inTransaction, restoreAccount, stateDatabase } from "./state.ts";

/**
 * Writes again a label that is lost, and registers again an account that the database has lost, as a power cut or a
 * restored backup can make it. Needs the logins mutex, under which accounts come and go.
 */
export function matchLabels(ctx: Context): void {
  const labels = readLabels(ctx);
  const ids = (accounts: Account[]): Set<string> => new Set(accounts.map(({ id }) => id));
  const labelled = ids(labels.map(({ account }) => account));
  const registered = ids(readRoster(ctx).accounts);
  if (labelled.symmetricDifference(registered).size === 0) return;
  inTransaction(ctx, () => {
    for (const account of readRoster(ctx).accounts.filter(({ id }) => !labelled.has(id))) {
      // A row whose id is garbled would share a home with the real account, and removing it would delete that login.
      const isGarbled = labels.some((label) => label.account.home === account.home);
      if (isGarbled) stateDatabase(ctx).run("DELETE FROM accounts WHERE record ->> 'id' = ?", [account.id]);
      else writeLabel(ctx, { account, identity: readIdentity(ctx, account.id) });
    }
    for (const lost of labels.filter(({ account }) => !registered.has(account.id))) {
      const label = withFreeNames(lost, readRoster(ctx).accounts);
      restoreAccount(stateDatabase(ctx), label);
      writeLabel(ctx, label);
    }
  });
}

function withFreeNames({ account, identity }: Label, others: Account[]): Label {
  const isTaken = (name: "number" | "alias"): boolean => others.some((other) => other[name] === account[name]);
  const number = isTaken("number") ? nextNumber(others) : account.number;
  return { account: { ...account, number, alias: isTaken("alias") ? undefined : account.alias }, identity };
}
