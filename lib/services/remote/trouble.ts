// Each way that asking a machine can fail, and what mends it.
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { oneLine, truncate } from "../../core/text.ts";
import type { SshFailure } from "../../os/ssh.ts";

export type TroubleKind = SshFailure | "timeout" | "no-kit" | "old-kit" | "new-kit" | "garbled" | "huge" | "failed";

/** `command` is run on this machine, and `advice` is a sentence that ends with it. */
export type Trouble = { kind: TroubleKind; problem: string; advice?: string; command: string };

export class MachineError extends KitError {
  constructor(readonly trouble: Trouble) {
    super("ProcessError", trouble.problem, trouble.advice);
  }
}

/** `detail` is the other machine's own text, or ssh's. */
export function describeTrouble(host: string, kind: TroubleKind, detail = ""): Trouble {
  const said = truncate(oneLine(redactSecrets(detail.slice(0, 4000))).trim(), 600);
  const aside = said && ` (${said.replace(/\.$/, "")})`;
  const look = `ssh ${host} true`;
  const wordings: Record<TroubleKind, [problem: string, lead: string, command: string]> = {
    "unknown-host-key": [`The host key of ${host} is not known here.`, "Check its fingerprint and accept it", look],
    "changed-host-key": [
      `The host key of ${host} has changed, so it may be another machine.`,
      "Find out why before you trust it. For details",
      look,
    ],
    "no-key": [
      `${host} accepted none of your SSH keys.`,
      "Load yours with ssh-add, or make one with ssh-keygen, and copy it there",
      `ssh-copy-id ${host}`,
    ],
    "unknown-name": [`No machine is called ${host}.`, "Check the name, or give it a Host entry in ~/.ssh/config", look],
    unreachable: [`${host} cannot be reached${aside}.`, "Check that it is on and has Remote Login or sshd", look],
    timeout: [`${host} did not answer in ${said}.`, "Check that it is awake and on the network", look],
    "no-kit": [
      `overkit is missing on ${host}, or too old to answer.`,
      "Log in there to run its install.sh",
      `ssh ${host}`,
    ],
    "old-kit": [`overkit ${said} on ${host} is too old.`, "Update it", overkitOn(host, "update")],
    "new-kit": [`overkit ${said} on ${host} is too new for this one.`, "Update this machine", "overkit update"],
    garbled: [`The reply from ${host} makes no sense${aside}.`, "Check the kit there", overkitOn(host, "doctor")],
    huge: [`The reply from ${host} is over the limit of 4 MiB.`, "See what its shell prints", look],
    failed: [`On ${host}: ${said}`, "", overkitOn(host, "doctor")],
  };
  const [problem, lead, command] = wordings[kind];
  return { kind, problem, command, advice: lead ? `${lead}: ${command}` : undefined };
}

export function isOffline({ kind }: Trouble): boolean {
  return kind === "unreachable" || kind === "timeout" || kind === "unknown-name";
}

/** In a login shell, because an update saves the PATH that it finds and doctor judges by it. That PATH may lack the kit. */
export function overkitOn(host: string, verb: "update" | "doctor"): string {
  return `ssh -t ${host} '$SHELL -lic "~/.local/bin/overkit ${verb}"'`;
}
