// Stands in for macOS's /usr/bin/security. The first argument is the keychain's folder.
import { parseArgs } from "node:util";
import { Keychain } from "../keychain.ts";

const LONGEST_LINE = 4096;
const LOCKED = "User interaction is not allowed.";
const EXIT = { usage: 2, locked: 36, notFound: 44, duplicate: 45 };

function fail(code: number, message: string): number {
  console.error(`security: ${message}`);
  return code;
}

function perform(folder: string, [verb, ...args]: string[]): number {
  const text = { type: "string" } as const;
  const password = verb === "add-generic-password" ? text : ({ type: "boolean" } as const);
  const options = { a: text, s: text, X: text, w: password, U: { type: "boolean" } } as const;
  const { values } = parseArgs({ args, options, strict: false });
  const keychain = new Keychain(folder, String(values.a));
  const service = String(values.s);
  const stored = keychain.read(service);
  // Names are not encrypted, so a keychain that is out of reach still tells that an item is missing.
  const isOutOfReach = keychain.fault === "ssh" && process.env.SSH_CONNECTION;
  if (isOutOfReach && (stored !== undefined || verb === "add-generic-password")) return fail(EXIT.locked, LOCKED);
  switch (verb) {
    case "show-keychain-info":
      return isOutOfReach ? fail(EXIT.locked, LOCKED) : 0;
    case "unlock-keychain":
      if (prompt("password to unlock default:")) keychain.fault = undefined;
      return 0;
    case "add-generic-password":
      if (stored !== undefined && !values.U) return fail(EXIT.duplicate, "The item already exists in the keychain.");
      keychain.write(service, values.X ? Buffer.from(String(values.X), "hex").toString() : String(values.w));
      return 0;
    case "find-generic-password":
    case "delete-generic-password":
      if (stored === undefined) return fail(EXIT.notFound, "The specified item could not be found in the keychain.");
      if (verb === "delete-generic-password") keychain.delete(service);
      else if (values.w) console.log(/^[ -~]*$/.test(stored) ? stored : Buffer.from(stored).toString("hex"));
      return 0;
    default:
      return fail(EXIT.usage, `unknown command "${verb}"`);
  }
}

/** The commands in the input of `security -i`, where the rest of an over-long line becomes a command of its own. */
function interactiveCommands(input: string): string[][] {
  const lines = input.match(new RegExp(`.{1,${LONGEST_LINE}}`, "g")) ?? [];
  return lines.map((line) =>
    [...line.matchAll(/"((?:\\.|[^"\\])*)"|\S+/g)].map(([word, quoted]) => quoted?.replace(/\\(.)/g, "$1") ?? word),
  );
}

async function main([folder = "", ...args]: string[]): Promise<number> {
  const input = args[0] === "-i" ? await Bun.stdin.text() : undefined;
  const { fault } = new Keychain(folder);
  if (fault === "slow") await Bun.sleep(300);
  if (fault === "hangs") await Bun.sleep(60_000);
  if (fault === "echoes-input" && input) return fail(EXIT.usage, `unknown command "${input}"`);
  if (fault === "locked" || fault === "hangs") return fail(EXIT.locked, LOCKED);
  const commands = input === undefined ? [args] : interactiveCommands(input);
  return commands.map((command) => perform(folder, command)).at(-1) ?? 0;
}

process.exitCode = await main(process.argv.slice(2));
