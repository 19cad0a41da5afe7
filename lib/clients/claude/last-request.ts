// What the end of a Claude Code 2.1.358 transcript says about the request that a Stop or StopFailure hook is about.
import * as v from "valibot";
import { lenient, maybeFlag, maybeText, parseEach } from "../../core/json.ts";
import { lastLinesWith, linesWith } from "../../core/lines.ts";
import { pollFor } from "../../core/wait.ts";
import type { HookInput } from "./hook-protocol.ts";
import { type Refusal, RefusalParams, refusalFromParams } from "./limits.ts";
import { withAgentTranscripts } from "./transcript-files.ts";

export type LastRequest = {
  /** When the prompt or tool result that it carried was ready. The client chose its token after this. */
  sentAfter: number;
  /** When it left, which is later by however long the user's hooks took. */
  sentAt?: number;
  /** Named when it has changed since the request before. Just after a switch, it may still be the old one. */
  organizationUuid?: string;
  refusal?: Refusal;
};

const RequestRow = v.object({
  type: v.string(),
  subtype: maybeText,
  timestamp: maybeText,
  promptId: maybeText,
  querySource: maybeText,
  isApiErrorMessage: maybeFlag,
  apiError: maybeText,
  apiErrorParams: lenient(RefusalParams),
  attachment: lenient(v.object({ type: v.string(), organizationUuid: maybeText })),
});

type RequestRow = v.InferOutput<typeof RequestRow>;

// A row can hold a whole image or system prompt.
const SEARCHED_BYTES = 32 * 1024 * 1024;
// A wake or a queued prompt may have started the next turn by now.
const LATER_REQUESTS = 8;
const MARKERS = ['"type":"user"', '"credential_org"', '"api_error"', '"isApiErrorMessage"', '"type":"api-request"'];
const CONVERSATION_SOURCE = /^(repl_main_thread|sdk|agent)/;

/** The client writes its rows some 60 ms after it starts the hook, so this waits for them. */
export async function awaitLastRequest(input: HookInput, waitMs: number): Promise<LastRequest | undefined> {
  if (!input.transcript_path) return undefined;
  return await pollFor(() => findRequest(input), waitMs);
}

/** The same without waiting, from the rows written so far, which may be an earlier request's. */
export function sentNoEarlierThan(input: HookInput): number {
  const [rows] = requestsOf(input);
  return Date.parse(rows?.at(-1)?.timestamp ?? "") || 0;
}

/**
 * Whether the session runs on a bare token. The client hides CLAUDE_CODE_OAUTH_TOKEN from hooks, but it names an owner
 * or an organization only for a login. Nothing while the first rows are still unwritten.
 */
export function runsOnToken(transcript: string): boolean | undefined {
  const seen = new Set<string>();
  const markers = ['"session-owner"', '"credential_org"', '"api-request-route"', '"type":"assistant"'];
  for (const row of parseEach(RequestRow, linesWith(transcript, markers))) {
    if (row.type === "session-owner" || row.attachment?.type === "credential_org") return false;
    seen.add(row.type);
  }
  return seen.has("assistant") ? seen.has("api-request-route") : undefined;
}

function findRequest(input: HookInput): LastRequest | undefined {
  const isOwn = ({ promptId }: Partial<RequestRow> = {}): boolean =>
    !promptId || !input.prompt_id || promptId === input.prompt_id || input.agent_id !== undefined;
  const rows = requestsOf(input)
    .take(LATER_REQUESTS + 1)
    .find((request) => isOwn(request.at(-1)));
  const failure = rows?.find((row) => row.isApiErrorMessage);
  if (!rows || (failure !== undefined) !== (input.hook_event_name === "StopFailure")) return undefined;
  const attempt = rows.find((row) => row.type === "user" || row.subtype === "api_error");
  const sent = rows.find((row) => row === attempt || CONVERSATION_SOURCE.test(row.querySource ?? ""));
  const isCap = failure?.apiError === "usage_limit_reached";
  return {
    sentAfter: Date.parse(attempt?.timestamp ?? "") || 0,
    sentAt: sent === attempt ? undefined : Date.parse(sent?.timestamp ?? "") || undefined,
    organizationUuid: rows.find((row) => row.attachment?.type === "credential_org")?.attachment?.organizationUuid,
    refusal: isCap && failure.apiErrorParams ? refusalFromParams(failure.apiErrorParams) : undefined,
  };
}

// Each request's rows, newest first, back to its prompt or tool result.
function* requestsOf(input: HookInput): Generator<RequestRow[]> {
  const path = transcriptOf(input);
  let rows: RequestRow[] = [];
  for (const row of parseEach(RequestRow, path ? lastLinesWith(path, MARKERS, SEARCHED_BYTES) : [])) {
    rows.push(row);
    if (row.type !== "user") continue;
    yield rows;
    rows = [];
  }
}

function transcriptOf({ transcript_path: path = "", agent_id: agent }: HookInput): string | undefined {
  return agent ? withAgentTranscripts(path).find((one) => one.endsWith(`/agent-${agent}.jsonl`)) : path;
}
