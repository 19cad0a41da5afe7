// The stand-in for `security` starts Bun, which alone would keep two cores busy in a storm. The soak's items never move,
// so a shell script in front of it reads and writes their files, and passes on whatever else is asked.
import { mkdirSync, readFileSync } from "node:fs";
import type { AccountSandbox } from "../../test/features/swap/account-sandbox.ts";
import { clientService } from "../../test/support/keychain.ts";
import { ACCOUNTS, type Name } from "./places.ts";

const NOT_FOUND = 44;
const WRITE_FROM_HEX = `perl -e '($file, $hex) = @ARGV; $new = "$file.$$"; open OUT, ">", $new; print OUT pack "H*", $hex;
  close OUT; rename $new, $file or die'`;

export function speedUpKeychain(box: AccountSandbox<Name>): void {
  const { keychain, tools } = box;
  // An item moves to its place once its folder exists.
  for (const name of ACCOUNTS) mkdirSync(box.account(name).home, { recursive: true, mode: 0o700 });
  const whole = box.write("wrapped/security", readFileSync(tools.path("security"), "utf8"), 0o755);
  // The last is the item of a Console key, which is looked for but never there.
  const items = [...keychain.services(), "Claude Code"].map((name) => `'${name}') file='${keychain.item(name)}' ;;`);
  tools.standIn(
    "security",
    `umask 077
locate() {
  case $1 in ${items.join(" ")} *) return 1 ;; esac
  value=
  # A value of several lines would have to be given in hex.
  ! { IFS= read -r value <"$file"; } 2>/dev/null
}
answer() {
  case $1 in
    find-generic-password) locate "$5" || return 1
      status=${NOT_FOUND}
      [ -z "$value" ] || { printf '%s\\n' "$value"; status=0; } ;;
    add-generic-password) locate "$6" || return 1
      old=\${value#*'"accessToken":"'}
      old=\${old%%'"'*}
      [ "$6" != '${clientService()}' ] || : >'${keychain.replacedTokens}'/"\${old:-none}"
      ${WRITE_FROM_HEX} "$file" "$8"
      status=$? ;;
    *) return 1 ;;
  esac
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
