// An installed kit with two accounts, and a scripted model that follows the handoff skill.
import { register } from "../../app/commands/cswap/setup.ts";
import type { Script } from "../../support/anthropic/reply.ts";
import type { LoggedRequest } from "../../support/anthropic/request.ts";
import type { ClaudeTerminal } from "../../support/claude.ts";
import { Sandbox } from "../../support/sandbox.ts";

export const packageText = (goal: string, state = "Half done.") =>
  `# Handoff — ${goal}\n\n## Goal\nFinish ${goal}.\n\n## Current state\n${state}\n\n## Next steps\n1. Run the tests.\n`;

/** `work` is live. */
export async function installedBox(startupFiles: Record<string, string> = {}) {
  const box = new Sandbox();
  for (const [path, text] of Object.entries(startupFiles)) box.write(path, text);
  await register(box, "work", "personal");
  await box.succeed(["overkit", "install", "--policy", "--codex"]);
  return box;
}

export const scratchpadOf = (request: LoggedRequest) => /Scratchpad directory: (\S+)/.exec(request.text)?.[1] ?? "";

/** Answers the skill by running the very command that it shows, with the user's words and this package. */
export function writing(text: string, otherwise?: Script): Script {
  return (request) => {
    const [, words, save] = /Their words:([^\n]*).*?```sh\n(.*?) < /s.exec(request.prompt) ?? [];
    if (!save) return otherwise?.(request);
    const file = `${scratchpadOf(request)}/handoff.md`;
    const write = { name: "Write", input: { file_path: file, content: text } };
    return { tools: [write, { name: "Bash", input: { command: `${save} ${words?.trim()} < ${file}` } }] };
  };
}

/** Types a command that has the model save a package, and returns what the save printed. */
export async function handOff(box: Sandbox, claude: ClaudeTerminal, command: string) {
  const saves = () => box.service.requests("turn").filter(({ toolResults, status }) => toolResults[0] && status);
  const before = saves().length;
  await claude.submit(command);
  return (await claude.waitUntil(() => saves()[before], "the package to be saved")).toolResults.at(-1)?.text ?? "";
}

/** Types /clear and waits for the session that follows. */
export async function clear(box: Sandbox, claude: ClaudeTerminal) {
  await claude.waitUntilIdle();
  await claude.submit("/clear");
  await claude.waitForScreen("Loaded the handoff");
  return await claude.ask(`go on ${box.service.log.length}`);
}
