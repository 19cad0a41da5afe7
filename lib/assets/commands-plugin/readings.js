// Passes the session's usage figures to overkit, so that they arrive with any statusline or none.
const REPORT_EVERY_MS = 10_000;
// From here on a move may be due, so each point is reported at once.
const URGENT_PERCENT = 90;

// The client's first request, which only asks for the limits, leaves at about the time that this module loads.
let lastRequest = { sentAt: Date.now() - 5000 };
const openRequests = new Set();
let unreported;
let reportedAt = 0;
let timer;

// A plugin may hook an event only once without a matcher. These matchers pass everything.
export function registerReadings(on) {
  on("session.start", { cwd: /^/ }, async ($, event, next) => {
    await runHook($, "function-hooks", { hook_event_name: "session.start" });
    return next(event);
  });

  // A reading names no account, so overkit needs to know when the request behind it can have been sent.
  on("turn.step", { model: /^/ }, async function* ($, event, next) {
    const request = { sentAt: Date.now(), model: event.model, configDir: await $.env.get("CLAUDE_CONFIG_DIR") };
    openRequests.add(request);
    try {
      return yield* next(event);
    } finally {
      openRequests.delete(request);
      lastRequest = request;
    }
  });

  on("session.measure", { changed: "rateLimits" }, async ($, event, next) => {
    const requests = [lastRequest, ...openRequests];
    const reading = {
      rateLimits: event.rateLimits,
      sentAfter: Math.min(...requests.map(({ sentAt }) => sentAt)),
      readAt: Date.now(),
      model: requests.at(-1).model,
    };
    unreported = { reading, requests: requests.filter(({ model }) => model) };
    const waitMs = reportedAt + REPORT_EVERY_MS - Date.now();
    if (waitMs <= 0 || event.rateLimits.some(({ percentUsed }) => percentUsed >= URGENT_PERCENT)) await report($);
    else timer ??= $.clock.after(waitMs, () => report($));
    return next(event);
  });

  on("session.end", { reason: /^/ }, async ($, event, next) => {
    await report($);
    return next(event);
  });
}

async function report($) {
  const { reading, requests } = unreported ?? {};
  timer?.cancel();
  [timer, unreported] = [];
  // The client hides this variable from the processes that it starts. With it, the figures are no login's.
  if (!reading || (await $.env.get("CLAUDE_CODE_OAUTH_TOKEN"))) return;
  // A session in a floating project changes its folder when it moves, and the figures may be from before that.
  const configDir = await $.env.get("CLAUDE_CONFIG_DIR");
  if (requests.some((request) => request.configDir !== configDir)) return;
  reportedAt = Date.now();
  await runHook($, "reading", { hook_event_name: "session.measure", reading });
}

async function runHook($, name, fields) {
  const stdin = JSON.stringify({ session_id: await $.session.id(), ...fields });
  await $.process.run(["{{swap-guard}}", "hook", name], { stdin });
}
