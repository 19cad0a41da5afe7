// Claude Code 2.1.358's `setup-token`. It needs a terminal and prints the token on it, so it gets one that nobody sees.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { KitError } from "../../core/errors.ts";
import { redactSecrets } from "../../core/failures.ts";
import { maybeNumber, maybeText, parseJsonLines } from "../../core/json.ts";
import { onSignals, run, STOP_SIGNALS, spawn } from "../../core/subprocess.ts";
import { oneLine } from "../../core/text.ts";
import { DAY, MINUTE, SECOND } from "../../core/time.ts";
import { pollFor, pollUntil } from "../../core/wait.ts";
import { clientEnvironment, requireClaude } from "./client.ts";
import type { Profile } from "./profile.ts";

export const TOKEN_VARIABLE = "CLAUDE_CODE_OAUTH_TOKEN";
export const TOKEN_LIFE = 365 * DAY;

/** Shows the prompt. If the browser is on another machine, it resolves to the code that the user pastes. */
export type AskForCode = (prompt: string, done: AbortSignal) => Promise<string>;

/** `problem` is why the request failed, and `organizationUuid` whom the server charged for it, if it said. */
export type TokenCheck = { problem?: string; organizationUuid?: string };

const SIGN_IN_WAIT = 15 * MINUTE;
const KEPT_OUTPUT = 64 * 1024;
// So wide that neither the link nor the token is wrapped.
const SIZE = { cols: 2000, rows: 60 };

const LINK = /https:\/\/[\w./-]+\/oauth\/authorize\?[!-~]+(?=[^!-~])/;
const TOKEN = /sk-ant-oat\d+-[\w-]+(?=[^\w-])/;
const FAILURE = /OAuth error:[^\r\n]*(?=[\r\n])/;
// The client shows this under its prompt, on one or two lines, and waits for another code.
const OBJECTION = /✘\s*(\S[^\n]*(?:\n[^\n]*\w[^\n]*)?)\n/;
// A token may not read its owner's profile. Only a reply's headers tell, and the client shows those in its debug log.
const ORGANIZATION = /anthropic-organization-id"?:\s*"([\da-f-]{36})"/;

const Result = v.object({ is_error: v.boolean(), api_error_status: maybeNumber, result: maybeText });

export async function makeSetupToken(ctx: Context, profile: Profile, askForCode: AskForCode): Promise<string> {
  let output = "";
  const keep = (_terminal: unknown, bytes: Uint8Array): void => {
    output = (output + Buffer.from(bytes).toString()).slice(-KEPT_OUTPUT);
  };
  const launch = { env: clientEnvironment(ctx, profile), cwd: profile.dir, terminal: { ...SIZE, data: keep } };
  const child = spawn(ctx, [requireClaude(ctx), "setup-token"], launch);
  const done = new AbortController();
  using _endings = onSignals(STOP_SIGNALS, () => child.kill("SIGKILL"));
  const relayCodes = async (link: string): Promise<void> => {
    let prompt = `If no browser opened, visit this link, and paste here the code that it gives you:\n${link}`;
    for (;;) {
      const code = await askForCode(prompt, done.signal);
      if (!code || done.signal.aborted) return;
      output = "";
      child.terminal?.write(code);
      // An Enter that arrives with the code is taken as part of what was pasted.
      await pollUntil(() => output !== "", 5 * SECOND);
      if (done.signal.aborted) return;
      child.terminal?.write("\r");
      const objection = await pollFor(() => (isOver() ? "" : OBJECTION.exec(wordsOf(output))?.[1]), SIGN_IN_WAIT);
      if (!objection) return;
      prompt = `Claude Code says: ${oneLine(redactSecrets(objection)).replace(/\s+/g, " ")} Paste it again:`;
    }
  };
  const hasEnded = (): boolean => child.exitCode !== null || child.signalCode !== null;
  const isOver = (): boolean => done.signal.aborted || TOKEN.test(output) || FAILURE.test(output) || hasEnded();
  let relay: Promise<void> | undefined;
  await pollUntil(() => {
    const link = relay ? undefined : LINK.exec(output)?.[0];
    if (link) relay = relayCodes(link);
    return isOver();
  }, SIGN_IN_WAIT);
  // Its last output can arrive after its exit.
  const token = await pollFor(() => TOKEN.exec(output)?.[0], SECOND);
  const hasQuit = child.exitCode !== null;
  done.abort();
  child.kill("SIGKILL");
  await Promise.all([child.exited, relay]);
  child.terminal?.close();
  if (token) return token;
  const lastLine = hasQuit ? wordsOf(output).trim().split("\n").at(-1) : undefined;
  const said = oneLine(redactSecrets(wordsOf(FAILURE.exec(output)?.[0] ?? lastLine ?? "")));
  throw new KitError("CredentialError", `The sign-in did not finish. ${said}`.trim(), "Nothing was stored.");
}

// The client moves the cursor instead of printing spaces and line ends.
function wordsOf(output: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's escape sequences
  return Bun.stripANSI(output.replace(/\x1b\[\d*[CG]/g, " ").replace(/\x1b\[\d*B/g, "\n")).replaceAll("\r", "");
}

/** Makes one small request with the token. A refusal for a usage limit shows that the token is good. */
export async function tryToken(ctx: Context, profile: Profile, token: string): Promise<TokenCheck> {
  const flags = ["-p", "--safe-mode", "--no-session-persistence", "--output-format=json", "--model=haiku", "--tools="];
  const { stdout, stderr } = await run(ctx, [requireClaude(ctx), ...flags, "--system-prompt=Answer in one word."], {
    env: {
      ...clientEnvironment(ctx, profile),
      [TOKEN_VARIABLE]: token,
      CLAUDE_CODE_MAX_RETRIES: "2",
      ANTHROPIC_LOG: "debug",
    },
    cwd: profile.dir,
    stdin: "Ready?",
    timeoutMs: 2 * MINUTE,
  });
  const result = parseJsonLines(Result, stdout).at(-1);
  const works = result && (!result.is_error || result.api_error_status === 429);
  return {
    problem: works ? undefined : oneLine(redactSecrets(result?.result ?? "Claude Code gave no result")),
    organizationUuid: ORGANIZATION.exec(stdout + stderr)?.[1],
  };
}
