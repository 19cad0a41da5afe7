// A sandbox that uses this Mac's own `security` and launchd, and leaves the user's keychain and agent alone.
import { mkdirSync } from "node:fs";
import { Sandbox } from "../../test/support/sandbox.ts";

export const IS_MAC = process.platform === "darwin";

const SECURITY = "/usr/bin/security";
const LABEL = `dev.overkit.check-${process.pid}`;

export const AGENT = `gui/${process.getuid?.()}/dev.overkit.tick`;

// The user's own agent may be loaded under the usual label, and launchd would give this one the user's own HOME.
const RELABELLING_LAUNCHCTL = `
case "$1 $2" in
  "bootstrap "*)
    sed 's/dev\\.overkit\\.tick/${LABEL}/' "$3" >"$state/${LABEL}.plist" || exit
    plutil -insert EnvironmentVariables -json "{\\"HOME\\": \\"$HOME\\"}" "$state/${LABEL}.plist" || exit
    exec /bin/launchctl bootstrap "$2" "$state/${LABEL}.plist" ;;
  *" ${AGENT}") exec /bin/launchctl "$1" "\${2%/*}/${LABEL}" ;;
  "print "*) exec /bin/launchctl "$@" ;;
  *) exit 113 ;;
esac`;

/** On Linux, `cacheMs` is how long the simulated client keeps a login. */
export async function openMachine(cacheMs: number): Promise<Sandbox> {
  const simulated = IS_MAC ? {} : { OVERKIT_KEYCHAIN_CACHE_MS: String(cacheMs) };
  // Items are filed under the user's name, so even in the wrong keychain these would replace none of theirs.
  const box = new Sandbox({ mac: true, env: { USER: "overkit-check", OVERKIT_SCHEDULER: "launchd", ...simulated } });
  // The client would register this home's app with the system as the handler of the user's claude-cli:// links.
  box.writeJson(".claude/settings.json", { disableDeepLinkRegistration: "disable" });
  if (!IS_MAC) return box;
  // Root's default keychain is the system's, whatever HOME says.
  if (process.getuid?.() === 0) throw new Error("Run this without sudo.");
  box.tools.standIn("launchctl", RELABELLING_LAUNCHCTL);
  box.own({ [Symbol.asyncDispose]: async () => void (await box.run(["launchctl", "bootout", AGENT])) });
  await useOwnKeychain(box);
  return box;
}

// `security` keeps its list of keychains and its default under HOME. That is checked before they are changed, and after.
async function useOwnKeychain(box: Sandbox): Promise<void> {
  const requireOwn = async (): Promise<void> => {
    const listed = await box.succeed([SECURITY, "list-keychains", "-d", "user"]);
    // This fails while there is no default.
    const { stdout } = await box.run([SECURITY, "default-keychain", "-d", "user"]);
    const other = (listed + stdout)
      .match(/\/[^"\n]+/g)
      ?.find((path) => !path.startsWith(box.home) && !path.startsWith("/Library/"));
    if (other) throw new Error(`The throwaway home can see ${other}, so nothing was checked.`);
  };
  await requireOwn();
  for (const folder of ["Keychains", "Preferences"]) mkdirSync(box.path("Library", folder), { recursive: true });
  const keychain = box.path("Library/Keychains/check.keychain-db");
  await box.succeed([SECURITY, "create-keychain", "-p", crypto.randomUUID(), keychain]);
  box.own({ [Symbol.asyncDispose]: async () => void (await box.run([SECURITY, "delete-keychain", keychain])) });
  // With no options, this turns off locking after five minutes.
  await box.succeed([SECURITY, "set-keychain-settings", keychain]);
  for (const verb of ["list-keychains", "default-keychain"]) {
    await box.succeed([SECURITY, verb, "-d", "user", "-s", keychain]);
  }
  await requireOwn();
  box.tools.link("security", SECURITY);
}
