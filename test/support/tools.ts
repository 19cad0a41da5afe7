// The folder that comes before the system's on a sandbox's PATH: the real clients, and stand-ins for every program
// that could reach the machine's scheduler, desktop or keychain.
import { mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../../lib/core/files.ts";
import { compile } from "../../scripts/build.ts";
import { CHECKOUT, makeOnce } from "./build.ts";

const SILENT = [
  "caffeinate",
  "systemd-inhibit",
  "launchctl",
  "systemctl",
  "loginctl",
  "notify-send",
  "osascript",
  "open",
  "xdg-open",
];
/** Homebrew and Nix keep these outside /usr/bin. */
const FROM_THIS_MACHINE = ["git", "zsh", "fish", "tmux"];

const CRONTAB = `
case "$1" in
  -l) cat "$state/crontab" 2>/dev/null || { echo "no crontab for $USER" >&2; exit 1; } ;;
  -r) rm "$state/crontab" ;;
  *) cat "\${1:--}" >"$state/crontab.new" && mv "$state/crontab.new" "$state/crontab" ;;
esac`;

export class Tools {
  /** The file in which the stand-in `crontab` keeps its table. */
  readonly crontab: string;

  constructor(
    readonly folder: string,
    private readonly state: string,
  ) {
    for (const path of [folder, state]) mkdirSync(path, { recursive: true });
    this.crontab = join(state, "crontab");
    this.link("claude", packagedProgram("@anthropic-ai/claude-code-*/claude"));
    this.link("codex", packagedProgram("@openai/codex-*/vendor/*/*/codex"));
    for (const name of FROM_THIS_MACHINE) {
      const path = Bun.which(name);
      if (path) this.link(name, path);
    }
    for (const name of SILENT) this.standIn(name, "");
    this.standIn("crontab", CRONTAB);
    this.standIn("security", `exec ${quote(compiledSecurity())} "$state/keychain" "$@"`);
    this.standIn("browser", `exec ${bunScript("programs/browser.ts")} "$@"`);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  /** Puts a real program on the PATH. */
  link(name: string, target: string): void {
    this.remove(name);
    symlinkSync(target, this.path(name));
  }

  remove(name: string): void {
    rmSync(this.path(name), { force: true });
  }

  /** Makes `name` record its arguments and then run `script` in sh, where `$state` is a folder of its own to write in. */
  standIn(name: string, script: string): void {
    // One printf is one write, so calls made at the same moment do not mix.
    const record = `printf '%s\\0' "$#" "$@" >>"$state/${name}.calls"`;
    this.remove(name);
    writeFileSync(this.path(name), `#!/bin/sh\nstate=${quote(this.state)}\n${record}\n${script}\n`, { mode: 0o755 });
  }

  /** The arguments of each call of a stand-in so far. */
  calls(name: string): string[][] {
    const fields = (readText(join(this.state, `${name}.calls`)) ?? "").split("\0");
    const calls: string[][] = [];
    while (fields.length > 1) calls.push(fields.splice(0, Number(fields[0]) + 1).slice(1));
    return calls;
  }
}

function packagedProgram(pattern: string): string {
  const found = [...new Bun.Glob(pattern).scanSync({ cwd: join(CHECKOUT, "node_modules"), absolute: true })];
  // Bun installs the musl build beside the glibc one.
  const path = found.find((candidate) => !/claude-code-.*-musl/.test(candidate));
  if (!path) throw new Error(`node_modules holds no ${pattern}. Run: bun install`);
  return realpathSync(path);
}

/** It is called thousands of times, and starts in little more than half the time once compiled. */
function compiledSecurity(): string {
  const entry = join(import.meta.dir, "programs/security.ts");
  const version = Bun.hash([Bun.version, readText(entry), readText(join(import.meta.dir, "keychain.ts"))].join());
  const program = join(CHECKOUT, ".tools/security", version.toString(36));
  return makeOnce(program, (draft) => compile(entry, draft, { kind: "bytecode" }));
}

function bunScript(file: string): string {
  return [process.execPath, "--no-env-file", "--config=/dev/null", join(import.meta.dir, file)].map(quote).join(" ");
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
