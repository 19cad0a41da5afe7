// The stand-in for `security` starts Bun, and a storm's reads alone would keep two cores busy with that. The soak's
// items never move, so a shell script in front of it answers the reads from their files.
import { mkdirSync, readFileSync } from "node:fs";
import type { AccountSandbox } from "../../test/features/swap/account-sandbox.ts";
import { ACCOUNTS, type Name } from "./places.ts";

const NOT_FOUND = 44;

export function speedUpKeychainReads(box: AccountSandbox<Name>): void {
  const { keychain, tools } = box;
  // An item moves to its place once its folder exists.
  for (const name of ACCOUNTS) mkdirSync(box.account(name).home, { recursive: true, mode: 0o700 });
  const whole = box.write("wrapped/security", readFileSync(tools.path("security"), "utf8"), 0o755);
  // The last is the item of a Console key, which is looked for but never there.
  const items = [...keychain.services(), "Claude Code"].map((name) => `'${name}') file='${keychain.item(name)}' ;;`);
  tools.standIn(
    "security",
    `answer() {
  [ "$1" = find-generic-password ] || return 1
  case $5 in ${items.join(" ")} *) return 1 ;; esac
  status=${NOT_FOUND}
  [ -e "$file" ] || return 0
  # A value of several lines has to be given in hex.
  IFS= read -r value <"$file" && return 1
  printf '%s\\n' "$value"
  status=0
}
if [ "$1" != -i ]; then
  answer "$@" || exec '${whole}' "$@"
  exit $status
fi
while IFS= read -r line; do
  eval "answer $line" || { printf '%s\\n' "$line" | '${whole}' -i; status=$?; }
done
exit $status`,
  );
}
