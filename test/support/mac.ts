// The Mac mode: overkit takes its macOS branches on Linux, and the real client works from the stand-in keychain.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../lib/core/context.ts";
import { listFolder, readText } from "../../lib/core/files.ts";
import type { LoggedRequest } from "./anthropic/request.ts";
import { CHECKOUT, makeOnce } from "./build.ts";
import type { Sandbox } from "./sandbox.ts";

/** For `test.each`. On a Mac, every sandbox is one already. */
export const MODES = [
  ...(process.platform === "darwin" ? [] : [{ mode: "Linux", mac: false }]),
  { mode: "Mac", mac: true },
];

/** Longer than a refusal and its resend take, so that a resend does meet the old login. */
const QUICK_CACHE_MS = 3000;

// As launchd does, this takes a moment to unload an agent, and answers 5 to whoever loads it again meanwhile.
const LAUNCHCTL = `
case "$1 $2" in
  "bootstrap "*)
    if [ -e "$state/agent" ]; then echo "Bootstrap failed: 5: Input/output error" >&2; exit 5; fi
    cp "$3" "$state/agent" ;;
  "bootout "*/dev.overkit.tick)
    [ -e "$state/agent" ] || exit 3
    (sleep 0.3; rm -f "$state/agent") >/dev/null 2>&1 & ;;
  "print gui/"*/dev.overkit.tick) [ -e "$state/agent" ] || exit 113 ;;
  "print gui/"*/*) exit 113 ;;
esac`;

/** Sets the sandbox up, and returns what its environment needs. */
export function simulateMac(box: Sandbox, env: Environment = {}): Environment {
  const cacheMs = Number(env.OVERKIT_KEYCHAIN_CACHE_MS ?? QUICK_CACHE_MS);
  box.keychain.shareWithClient(box.home);
  box.tools.standIn("launchctl", LAUNCHCTL);
  delayLogins(box, cacheMs);
  return { OVERKIT_MAC_STAND_IN: systemLibrary(), OVERKIT_KEYCHAIN_CACHE_MS: String(cacheMs) };
}

// Each Mac client has a cache of its own, while Linux clients share one file. So the delay is added where a request
// arrives: a session's requests keep their old token for the longest time that a cache could, which is counted from
// when that token left the item. A Mac client drops a token that the server has rejected.
function delayLogins(box: Sandbox, cacheMs: number): void {
  const { service, keychain } = box;
  const cached = new Map<string, string>();
  const earlier = service.tokenOf;
  service.tokenOf = (request: LoggedRequest) => {
    const session = request.headers.get("x-claude-code-session-id");
    const token = earlier?.(request) ?? request.token;
    if (!session || !token || !request.model) return token;
    const old = cached.get(session);
    const isCached = old && service.tokens.works(old) && Date.now() - keychain.replacedAt(old) < cacheMs;
    if (isCached && isOnDefaultProfile(box, session)) return old;
    cached.set(session, token);
    return token;
  };
}

// A conversation that has moved to another home reads another item, which no switch replaces.
function isOnDefaultProfile(box: Sandbox, session: string): boolean {
  const folder = box.path(".claude/sessions");
  return listFolder(folder).some((name) => name.endsWith(".json") && readText(join(folder, name))?.includes(session));
}

function systemLibrary(): string {
  const source = join(import.meta.dir, "programs/libsystem.c");
  const library = join(CHECKOUT, `.tools/libsystem/${Bun.hash(readFileSync(source)).toString(36)}.so`);
  return makeOnce(library, (draft) => {
    const result = Bun.spawnSync(["cc", "-shared", "-fPIC", "-o", draft, source]);
    if (!result.success) throw new Error(`Could not compile ${source}:\n${result.stderr}`);
  });
}
