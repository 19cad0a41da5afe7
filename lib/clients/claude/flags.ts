// The command line of Claude Code 2.1.358, as far as starting and restarting a session needs it.

const SWITCHES = new Set([
  ...["-c", "--continue", "--fork-session", "--tmux", "--allow-account-switch", "--ax-screen-reader", "--bare"],
  ...["--allow-dangerously-skip-permissions", "--dangerously-skip-permissions", "--brief", "--chrome", "--no-chrome"],
  ...["--disable-slash-commands", "--exclude-dynamic-system-prompt-sections", "--ide", "--no-session-persistence"],
  ...["--restricted", "--safe-mode", "--strict-mcp-config", "--verbose"],
]);

/** Each takes every word up to the next flag. */
const LISTS = new Set([
  ...["--add-dir", "--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--betas"],
  ...["--file", "--mcp-config", "--tools"],
]);

/** These choose or name a conversation, or set something up for it that then exists. */
const FIRST_RUN_ONLY = new Set([
  ...["-c", "--continue", "-r", "--resume", "--fork-session", "--session-id", "--from-pr", "--teleport"],
  ...["-n", "--name", "-w", "--worktree", "--tmux", "--file"],
]);

/** These look after the installation, its settings or its login, and call no model. */
const HOUSEKEEPING = new Set([
  ...["-h", "--help", "-v", "--version", "auth", "doctor", "install", "mcp", "plugin", "plugins", "setup-token"],
  ...["update", "upgrade", "accept-program", "auto-mode", "gateway", "import", "purge"],
]);

/** One use of a flag: the words that it takes up, and the values among them. */
type Flag = { name: string; words: string[]; values: string[] };

/** The flags that carry over to the next session: not the prompt, and not those that picked the first conversation. */
export function lastingFlags(argv: string[]): string[] {
  return parseFlags(argv).flags.flatMap(({ name, words }) => (FIRST_RUN_ONLY.has(name) ? [] : words));
}

export function startsSession(argv: string[]): boolean {
  const { flags, firstWord = "" } = parseFlags(argv);
  return !HOUSEKEEPING.has(firstWord) && !flags.some(({ name }) => HOUSEKEEPING.has(name));
}

export function modelFlag(argv: string[]): string | undefined {
  return flagValues(argv, "--model").at(-1);
}

export function flagValues(argv: string[], ...names: string[]): string[] {
  return parseFlags(argv).flags.flatMap(({ name, values }) => (names.includes(name) ? values : []));
}

export function hasFlag(argv: string[], ...names: string[]): boolean {
  return parseFlags(argv).flags.some(({ name, words: [word = ""] }) => {
    // Short switches can be run together, as in -pc.
    const given = /^-[pcr]+$/.test(word) ? [...word.slice(1)].map((letter) => `-${letter}`) : [name];
    return given.some((one) => names.includes(one));
  });
}

/** Reads the words before `--`. `firstWord` is the first that belongs to no flag: a subcommand or the prompt. */
export function parseFlags(argv: string[]): { flags: Flag[]; firstWord?: string } {
  const flags: Flag[] = [];
  let firstWord: string | undefined;
  let room = 0;
  for (const word of argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv) {
    const name = /^(?:--[\w-]+(?==|$)|-[a-zA-Z])/.exec(word)?.[0];
    if (name) {
      flags.push({ name, words: [word], values: name === word ? [] : [word.slice(name.length).replace(/^=/, "")] });
      room = name === word ? valuesTaken(name) : 0;
    } else if (room-- > 0) {
      flags.at(-1)?.words.push(word);
      flags.at(-1)?.values.push(word);
    } else firstWord ??= word;
  }
  return { flags, firstWord };
}

/** The descriptors past stderr that a command line needs, as with `--mcp-config <(…)`, or that the environment names. */
export function neededDescriptors(argv: string[], env: Readonly<Record<string, string | undefined>>): number[] {
  const inPaths = argv.map((word) => /(?:^|=)\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(word)?.[1]);
  const inVariables = Object.keys(env).map((name) =>
    /^CLAUDE_.*_FILE_DESCRIPTOR$/.test(name) ? env[name] : undefined,
  );
  return [...inPaths, ...inVariables].map(Number).filter((descriptor) => descriptor > 2);
}

// A flag that a later release adds is taken to have a value, as most do.
function valuesTaken(flag: string): number {
  if (SWITCHES.has(flag)) return 0;
  return LISTS.has(flag) ? Infinity : 1;
}
