import { splitAtDashes } from "../../../core/command.ts";

const SHORT_VERBS = new Map([
  ["ls", "list"],
  ["rm", "remove"],
  ["tui", "watch"],
]);

/** claude-swap began with a flag for each verb, which may stand anywhere on the line. */
const FLAG_VERBS = new Map([
  ["--list", "list"],
  ["--status", "status"],
  ["--add-account", "add"],
  ["--add-token", "add-token"],
  ["--remove-account", "remove"],
  ["--disable-account", "disable"],
  ["--enable-account", "enable"],
  ["--export", "export"],
  ["--import", "import"],
  ["--purge", "purge"],
  ["--tui", "watch"],
  ["--watch", "watch"],
  ["--menubar", "menubar"],
  ["--switch", "switch"],
  ["--switch-to", "switch"],
]);

/** Rewrites a command line in claude-swap's old form to start with a subcommand. Other flags alone mean `list`. */
export function withVerb(argv: string[]): string[] | undefined {
  const short = SHORT_VERBS.get(argv[0] ?? "");
  if (short) return [short, ...argv.slice(1)];
  if (argv[0] !== undefined && !argv[0].startsWith("-")) return undefined;
  for (const [index, word] of splitAtDashes(argv).own.entries()) {
    const [flag = "", ...value] = word.split(/=(.*)/s, 2);
    const verb = FLAG_VERBS.get(flag);
    if (!verb) continue;
    // Left as it is, a --switch-to without its account is an error and not a rotation.
    if (flag === "--switch-to" && (value[0] ?? argv[index + 1] ?? "-").startsWith("-")) return [verb, ...argv];
    return [verb, ...argv.toSpliced(index, 1, ...value)];
  }
  return ["list", ...argv];
}
