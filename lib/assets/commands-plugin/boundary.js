// Asks overkit before each request while a folder is mapped. The prompt hook alone would miss a change of account in
// mid-turn, the reply to a `!` command, and the commands below, which send the conversation without a prompt.
const SENDING_COMMANDS = /^(btw|recap|rename|context|compact|subtask|fork|insights)$/;
const NO_ANSWER = "overkit held this, because its check of the folder's mapping failed. Run: overkit doctor";

export function registerBoundary(on) {
  on("turn.step", { turnId: /^/ }, async function* ($, event, next) {
    const reason = await reasonToHold($, "turn.step");
    if (!reason) return yield* next(event);
    yield { kind: "text", index: 0, text: reason };
    yield { kind: "stop", stopReason: "end_turn", usage: null };
    const { turnId, index } = event;
    return { turnId, index, answer: reason, toolUses: [], stopReason: "end_turn", usage: null };
  });

  // Any hook that asks a model runs beside overkit's prompt hook, so it would send a prompt that is being held.
  on("prompt.submit", { text: /^/ }, async ($, event, next) => {
    const reason = await reasonToHold($, "prompt.submit");
    return reason ? { drop: reason } : next(event);
  });

  on("command.run", { command: SENDING_COMMANDS }, async ($, event, next) => {
    const reason = await reasonToHold($, "command.run", event.command);
    return reason ? { text: reason, isTextDisplayOnly: true } : next(event);
  });
}

// The client skips a hook that throws, so every failure has to become a reason.
async function reasonToHold($, eventName, command) {
  if (!(await $.fs.exists("{{mappings}}").catch(() => true))) return undefined;
  try {
    const stdin = JSON.stringify({
      hook_event_name: eventName,
      session_id: await $.session.id(),
      cwd: await $.session.cwd(),
      command_name: command,
      has_token: Boolean(await $.env.get("CLAUDE_CODE_OAUTH_TOKEN")),
    });
    // The session's folder may have been deleted, and no process can start in it then.
    const { stdout, exitCode } = await $.process.run(["{{swap-guard}}", "hook", "request"], { stdin, cwd: "/" });
    return exitCode === 0 ? JSON.parse(stdout || "{}").reason : NO_ANSWER;
  } catch {
    // After an uninstall, an open session still has these hooks, but no executable to ask.
    return (await $.fs.exists("{{swap-guard}}").catch(() => true)) ? NO_ANSWER : undefined;
  }
}
