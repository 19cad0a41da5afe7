// What the function hook in assets/commands-plugin/register.js reports about a failed request, and the replies it takes.
import * as v from "valibot";
import type { Context } from "../../core/context.ts";
import { lenient, parseJson } from "../../core/json.ts";
import { type Limit, NAMED_WINDOWS, type Refusal } from "./limits.ts";

const RateLimits = v.array(v.object({ kind: v.string(), percentUsed: v.number(), resetsAt: lenient(v.string()) }));

const FailedRequest = v.object({
  sessionId: v.string(),
  cwd: v.string(),
  agentId: lenient(v.string()),
  model: v.string(),
  /** When this try left, and when the first one did. */
  sentAt: v.number(),
  firstSentAt: v.number(),
  resends: v.number(),
  /** When the session last followed an answer's `configDir`. */
  movedAt: lenient(v.number()),
  /** Absent when no answer came, or the client sent nothing. */
  status: lenient(v.number()),
  message: lenient(v.string()),
  /** How often the client itself sent this try. */
  attempts: lenient(v.number()),
  /** From the last answer that had any, which may be an earlier one. A per-model limit is never among them. */
  rateLimits: RateLimits,
  /** Set when the client kept the status from the hook. The meters from before the request then come too. */
  isUnexplained: lenient(v.boolean()),
  earlierRateLimits: lenient(RateLimits),
  hasOwnToken: v.boolean(),
  /** Whether the client would follow an answer's `configDir`. */
  mayMove: lenient(v.boolean()),
  /** The client's setting `autoContinueAtUsageLimit`. */
  autoContinue: lenient(v.boolean()),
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

export function parseFailedRequest(json: string): FailedRequest | undefined {
  return parseJson(FailedRequest, json);
}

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
  const full = fullWindow(request, ctx.now());
  if (request.isUnexplained) return Bun.deepEquals(request.rateLimits, request.earlierRateLimits) ? undefined : full;
  if (status !== 429) return undefined;
  // After a resend, a slowdown would leave the meters of the account before on show.
  if (full && (isFinal || resends === 0)) return full;
  // A request that is too long for the plan gets the same status, and would get it from every account.
  return isFinal && !/long context/i.test(message) ? { kind: "model", model: familyOf(request.model) } : undefined;
}

// Of two full windows, the one that ends later keeps the account out.
function fullWindow({ rateLimits }: FailedRequest, now: number): Refusal | undefined {
  const full = rateLimits.flatMap(({ kind, percentUsed, resetsAt = "" }) => {
    const window = NAMED_WINDOWS[kind];
    return window && percentUsed >= 100 ? [{ ...window, resetsAt: Date.parse(resetsAt) || undefined }] : [];
  });
  return full.sort((one, other) => (other.resetsAt ?? now) - (one.resetsAt ?? now))[0];
}

// "claude-fable-5[1m]" is under the limit that the server calls "Fable".
function familyOf(model: string): string {
  const family = model.match(/[a-z]+/g)?.find((word) => word !== "claude") ?? model;
  return family.charAt(0).toUpperCase() + family.slice(1);
}

// A session's usage figures, as the function hook in readings.js passes them on from Claude Code 2.1.358.

export type SessionReading = {
  limits: Limit[];
  /** The request that brought the figures was sent between these two times. */
  sentAfter: number;
  readAt: number;
  model?: string;
};

const Payload = v.object({
  rateLimits: RateLimits,
  sentAfter: v.number(),
  readAt: v.number(),
  model: lenient(v.string()),
});

export function parseReading(payload: unknown): SessionReading | undefined {
  const parsed = v.safeParse(Payload, payload);
  if (!parsed.success) return undefined;
  const { rateLimits, ...rest } = parsed.output;
  const limits = rateLimits.flatMap(({ kind: name, percentUsed: percent, resetsAt = "" }): Limit[] => {
    const kind = NAMED_WINDOWS[name]?.kind;
    return kind && kind !== "model" ? [{ kind, percent, resetsAt: Date.parse(resetsAt) || undefined }] : [];
  });
  return { limits, ...rest };
}
