// Lets the loop guard work from the moment that it is turned on, with no process for a tool call while it is off.
export function registerLoopGuard(on) {
  // On a team seat the client keeps these events from plugins. The prompt's own hook learns here that it does not.
  on("classic.UserPromptSubmit", async ($, event, next) => {
    await $.env.set("OVERKIT_SEES_TOOL_FAILURES", "1");
    return next(event);
  });

  on("classic.PostToolUseFailure", async ($, event, next) => advise($, "tool-failure", event, await next(event)));

  on("classic.PostToolBatch", async ($, event, next) => {
    const result = await next(event);
    const mayHaveFailed = event.tool_calls.some(
      ({ tool_response: response }) => typeof response === "string" && /^(<tool_use_error>|PreToolUse:)/.test(response),
    );
    return mayHaveFailed ? advise($, "tool-batch", event, result) : result;
  });
}

async function advise($, hook, event, result) {
  // The guard is off unless the settings name it. The executable reads what they say.
  if (!(await $.fs.exists("{{settings}}")) || !/loop/i.test(await $.fs.read("{{settings}}"))) return result;
  const { stdout } = await $.process.run(["{{swap-guard}}", "hook", hook], { stdin: JSON.stringify(event) });
  const advice = JSON.parse(stdout || "{}").hookSpecificOutput?.additionalContext;
  return advice ? { ...result, additionalContext: [...(result.additionalContext ?? []), advice] } : result;
}
