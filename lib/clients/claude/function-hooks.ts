// What the function hook in assets/commands-plugin/register.js reports about a failed request, and the replies it takes.

import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { lenient, maybeFlag, maybeNumber, maybeText } from "../../core/json.ts";
import { capitalised } from "../../core/text.ts";
import { type Limit, NAMED_WINDOWS, type Refusal } from "./limits.ts";

const RateLimits = v.array(v.object({ kind: v.string(), percentUsed: v.number(), resetsAt: maybeText }));

export const FailedRequest = v.object({
  sessionId: v.string(),
  cwd: v.string(),
  agentId: maybeText,
  model: v.string(),
  /** When this try left, and when the first one did. */
  sentAt: v.number(),
  firstSentAt: v.number(),
  resends: v.number(),
  /** When the session last followed an answer's `configDir`. */
  movedAt: maybeNumber,
  /** Absent when no answer came, or the client sent nothing. */
  status: maybeNumber,
  message: maybeText,
  /** How often the client itself sent this try. */
  attempts: maybeNumber,
  /** From the last answer that had any, which may be an earlier one. A per-model limit is never among them. */
  rateLimits: RateLimits,
  /** The same from before this try. */
  earlierRateLimits: lenient(RateLimits),
  /** Set when the client kept the status from the hook. */
  isUnexplained: maybeFlag,
  hasOwnToken: v.boolean(),
  /** Whether the client would follow an answer's `configDir`. */
  mayMove: maybeFlag,
  /** The client's setting `autoContinueAtUsageLimit`. */
  autoContinue: maybeFlag,
});

export type FailedRequest = v.InferOutput<typeof FailedRequest>;

/** One line of output. The hook reads on until one has `resend`, and lets the failure stand if none does. */
export type FailedRequestReply = {
  /** Shown under the prompt until the final reply. */
  waiting?: string;
  /** Added to the transcript, for the user alone. */
  line?: string;
  /** Identifies the move that `line` describes, so that it is shown only once. */
  move?: string;
  /** The home whose login the session uses from now on. */
  configDir?: string;
  /** Get the status with a request of one token, in at most this time, and ask again. */
  askWithinMs?: number;
  resend?: boolean;
};

const DEFAULT_RETRIES = 10;

export function isRejection({ status, message = "" }: FailedRequest): boolean {
  return status === 401 || (status === 403 && message.includes("revoked"));
}

/**
 * The limit that stopped the request, if one did. Claude Code 2.1.358 never retries a limit, so a 429 that used up all
 * its retries is a slowdown. One that ended them early and shows on no meter is probably the model's own limit, but a
 * slowdown with a long `retry-after` looks the same.
 */
export function refusalOf(ctx: Context, request: FailedRequest): Refusal | undefined {
  const { status, attempts = 1, message = "", resends } = request;
  const isFinal = attempts <= Number(ctx.env.CLAUDE_CODE_MAX_RETRIES || DEFAULT_RETRIES);
  const full = fullWindow(limitsOf(request.rateLimits), ctx.now());
  const areMetersNew = !Bun.deepEquals(request.rateLimits, request.earlierRateLimits);
  if (request.isUnexplained) return areMetersNew ? full : undefined;
  if (status !== 429) return undefined;
  // After a resend, a slowdown would leave the meters of the account before on show.
  if (full && (isFinal || resends === 0 || areMetersNew)) return full;
  // A request that is too long for the plan gets the same status, and would get it from every account.
  return isFinal && !/long context/i.test(message) ? { kind: "model", model: familyOf(request.model) } : undefined;
}

// Of two full windows, the one that ends later keeps the account out.
function fullWindow(limits: Limit[], now: number): Refusal | undefined {
  const full = limits.flatMap(({ percent, ...window }) => (percent >= 100 ? window : []));
  return full.sort((one, other) => (other.resetsAt ?? now) - (one.resetsAt ?? now))[0];
}

function limitsOf(rateLimits: v.InferOutput<typeof RateLimits>): Limit[] {
  return rateLimits.flatMap(({ kind, percentUsed: percent, resetsAt = "" }) => {
    const window = NAMED_WINDOWS[kind];
    return window ? { ...window, percent, resetsAt: Date.parse(resetsAt) || undefined } : [];
  });
}

// "claude-fable-5[1m]" is under the limit that the server calls "Fable".
function familyOf(model: string): string {
  return capitalised(model.match(/[a-z]+/g)?.find((word) => word !== "claude") ?? model);
}

/** A session's usage figures, as the function hook in readings.js passes them on from Claude Code 2.1.358. */
const Reading = v.object({
  rateLimits: RateLimits,
  /** The request that brought the figures was sent between these two times. */
  sentAfter: v.number(),
  readAt: v.number(),
  model: maybeText,
});

export type SessionReading = Omit<v.InferOutput<typeof Reading>, "rateLimits"> & { limits: Limit[] };

export function parseReading(payload: unknown): SessionReading | undefined {
  const parsed = v.safeParse(Reading, payload);
  if (!parsed.success) return undefined;
  const { rateLimits, ...rest } = parsed.output;
  return { limits: limitsOf(rateLimits).filter(({ kind }) => kind !== "model"), ...rest };
}
