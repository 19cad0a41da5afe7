// overkit's function hooks for typed commands and failed requests. They only carry facts and answers: the executable
// decides.
const SWAP_GUARD = "{{swap-guard}}";
const PEOPLE = ["composer", "bridge", "sdk"];
// An error is the last chunk of its stream. A chunk that has neither content nor the end behind it for this long is
// something else, such as a notice that the client is retrying.
const HOLD_MS = 1000;
// How often the executable is asked again, if it has died or its answer has come at a bad moment.
const RESTARTS = 3;

/** The client's last record of a failed request, by model. A step's own result does not say why it failed. */
const apiErrors = new Map();
/** The last move that the user was told of. Subagents that are refused together all report it. */
let toldOf;
/** When this session last changed to another home. */
let movedAt;
/** The line of each request that is waiting, by the process that it waits for. A plugin has one status line. */
const waits = new Map();

export function register(on) {
  on("command.run", answerCommand);
  on("command.run", { command: "login" }, saveLoginFirst);
  // The client raises this whether or not a collector is set up, just before the step ends. On a team seat, plugins
  // do not get it.
  on("telemetry.log", { to: "collector" }, (_$, event, next) => {
    if (event.event === "api_error") apiErrors.set(event.attributes.model, event.attributes);
    return next(event);
  });
  on("turn.step", sendUntilServed);
}

// A sign-in overwrites the login, which the client may have renewed while idle. Nothing reports that of a keychain item.
async function saveLoginFirst($, event, next) {
  const stdin = JSON.stringify({ hook_event_name: "command.run", session_id: await $.session.id() });
  await $.process.run([SWAP_GUARD, "hook", "save-login"], { stdin }).catch(() => undefined);
  return next(event);
}

// Without this hook, UserPromptExpansion gives the same answer under a heading that says "blocked".
async function answerCommand($, event, next) {
  if (!event.command.startsWith("overkit:") || !PEOPLE.includes(event.origin.kind)) return next(event);
  const input = {
    hook_event_name: "UserPromptExpansion",
    session_id: await $.session.id(),
    cwd: await $.session.cwd(),
    command_name: event.command,
    command_args: event.args,
    last_message_id: (await $.session.messages({ last: 1 }))[0]?.uuid,
  };
  const { stdout } = await $.process.run([SWAP_GUARD, "hook", "typed"], {
    stdin: JSON.stringify(input),
    env: { COLUMNS: String(event.presentation.columns) },
    timeoutMs: 120_000,
  });
  const { reason } = JSON.parse(stdout || "{}");
  return reason === undefined ? next(event) : { text: reason, isTextDisplayOnly: true };
}

async function* sendUntilServed($, event, next) {
  let firstSentAt;
  for (let resends = 0; ; resends++) {
    const sentAt = Date.now();
    firstSentAt ??= sentAt;
    const earlier = new Set(apiErrors.values());
    // Not awaited, so that the request leaves at once.
    const usageBefore = $.session.usage().catch(() => undefined);
    const { result, held, chunks, hasContent } = yield* holdingErrors($, next(event));
    if (!hasContent && result.stopReason === null && !next.signal.aborted) {
      const error = [...apiErrors.values()].findLast((one) => !earlier.has(one) && event.model.startsWith(one.model));
      const cause = error
        ? { status: Number(error.status_code), message: error.error, attempts: error.attempt }
        : { isUnexplained: true, attempts: chunks };
      // Whatever goes wrong here, the user must still see the client's own error.
      const failure = { ...cause, sentAt, firstSentAt, resends, earlierRateLimits: (await usageBefore)?.rateLimits };
      if (await shouldResend($, event, failure, next.signal).catch(() => false)) continue;
    }
    // After Esc, a refusal would start the client's automatic continue or open its limit menu.
    if (!next.signal.aborted) yield* held;
    return result;
  }
}

// Passes a response on as it arrives, apart from the opaque chunks at its start, which may be an error.
async function* holdingErrors($, stream) {
  const held = [];
  let hasContent = false;
  for (let chunks = 0; ; chunks++) {
    const pending = stream.next();
    if (held.length > 0 && !(await settlesSoon($, pending))) yield* held.splice(0);
    const { done, value } = await pending;
    if (done) return { result: value, held, chunks, hasContent };
    hasContent ||= value.kind !== "engine";
    held.push(value);
    if (hasContent) yield* held.splice(0);
  }
}

function settlesSoon($, pending) {
  return new Promise((resolve) => {
    const timer = $.clock.after(HOLD_MS, () => resolve(false));
    const settle = () => {
      timer.cancel();
      resolve(true);
    };
    pending.then(settle, settle);
  });
}

// The client ends the child when the user presses Esc, and leaves it to finish its other work after a verdict.
async function shouldResend($, event, failure, signal, restarts = 0) {
  const session = await describeSession($, event);
  const input = JSON.stringify({ ...session, ...failure, movedAt });
  const child = $.process.spawn({ argv: [SWAP_GUARD, "hook", "failed-request"], input });
  try {
    for await (const { hasDied, waiting, line, move, configDir, askWithinMs, resend } of answersOf(child)) {
      const mustAskAgain = hasDied || (configDir && (await isRenewing($)));
      if (mustAskAgain && !signal.aborted && restarts < RESTARTS) {
        return await shouldResend($, event, failure, signal, restarts + 1);
      }
      if (askWithinMs) {
        const { status } = await $.model.complete({
          model: event.model,
          prompt: ".",
          maxTokens: 1,
          timeoutMs: askWithinMs,
        });
        return await shouldResend($, event, { ...failure, isUnexplained: false, status }, signal);
      }
      if (waiting) {
        waits.set(child, waiting);
        $.ui.status(waiting);
      }
      if (configDir && !(await changeHome($, configDir))) return false;
      if (line && (move === undefined || move !== toldOf)) $.ui.log(line);
      toldOf = move ?? toldOf;
      if (resend !== undefined) return resend;
    }
    return false;
  } finally {
    if (waits.delete(child)) $.ui.status([...waits.values()].at(-1));
  }
}

// A change of folder during a renewal loses that login. The executable waits for one, but the next may have begun since.
async function isRenewing($) {
  return await $.fs.exists(`${await $.env.get("CLAUDE_CONFIG_DIR")}/.oauth_refresh.lock`).catch(() => false);
}

// The time is noted on both sides, so that a subagent's request in between is charged to neither account.
async function changeHome($, configDir) {
  movedAt = Date.now();
  const { deny } = await $.env.set("CLAUDE_CONFIG_DIR", configDir);
  movedAt = Date.now();
  return !deny;
}

// An organization's policy, a team seat's by default, forbids that. Setting the variable to itself finds out.
async function mayChangeHome($) {
  const configDir = await $.env.get("CLAUDE_CONFIG_DIR");
  if (!configDir) return false;
  return await $.env.set("CLAUDE_CONFIG_DIR", configDir).then(
    ({ deny }) => !deny,
    () => false,
  );
}

async function describeSession($, { model, agentId }) {
  const [sessionId, cwd, { rateLimits }, token, autoContinue, mayMove] = await Promise.all([
    $.session.id(),
    $.session.cwd(),
    $.session.usage(),
    $.env.get("CLAUDE_CODE_OAUTH_TOKEN"),
    $.settings.read({ key: "autoContinueAtUsageLimit" }),
    mayChangeHome($),
  ]);
  return { sessionId, cwd, model, agentId, rateLimits, hasOwnToken: Boolean(token), autoContinue, mayMove };
}

async function* answersOf(child) {
  let unread = "";
  let piece = await child.next();
  for (; !piece.done; piece = await child.next()) {
    if (piece.value.stream !== "stdout") continue;
    const lines = (unread + piece.value.text).split("\n");
    unread = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
  if (piece.value.code !== 0) yield { hasDied: true };
}
