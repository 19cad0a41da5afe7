// The permission modes and the stream-json output of `claude -p` in Claude Code 2.1.358.
import * as v from "valibot";
import { redactSecrets } from "../../core/failures.ts";
import { lenient, maybeFlag, maybeNumber, maybeText, parseJson } from "../../core/json.ts";
import {
  type Limit,
  LimitInfo,
  NAMED_WINDOWS,
  type Refusal,
  RefusalParams,
  refusalFromMessage,
  refusalFromParams,
} from "./limits.ts";

/** From the narrowest to the widest. With nobody to ask, "manual" refuses whatever it would have asked about. */
export const PERMISSION_MODES = ["plan", "dontAsk", "manual", "acceptEdits", "auto", "bypassPermissions"] as const;

export type PermissionMode = (typeof PERMISSION_MODES)[number];

export type ModelReply = { text: string; calls: { id?: string; name: string; input: unknown }[]; isSubagent: boolean };

export type RunEvent =
  | { type: "started"; usesApiKey: boolean }
  | ({ type: "reply" } & ModelReply)
  | { type: "toolResults"; results: { id: string; text: string; isError: boolean }[] }
  | { type: "failure"; isLoggedOut: boolean; refusal?: Refusal }
  /** `isRefused` when the figures came with a refusal, whose failure follows. */
  | { type: "reading"; limits: Limit[]; isUsingExtra: boolean; isRefused?: boolean }
  /** `costUsd` covers the whole conversation, with its earlier runs. */
  | { type: "result"; text: string; isError: boolean; isCap: boolean; deniedTools: string[]; costUsd?: number };

const Block = v.object({
  type: v.string(),
  id: maybeText,
  text: maybeText,
  name: maybeText,
  input: v.optional(v.unknown()),
});
const ToolResult = v.object({
  tool_use_id: v.string(),
  is_error: maybeFlag,
  content: lenient(v.union([v.string(), v.array(Block)])),
});
const Line = v.variant("type", [
  v.object({ type: v.literal("user"), message: v.object({ content: v.array(lenient(ToolResult)) }) }),
  v.object({ type: v.literal("system"), subtype: v.literal("init"), apiKeySource: maybeText }),
  v.object({ type: v.literal("rate_limit_event"), rate_limit_info: LimitInfo }),
  v.object({
    type: v.literal("assistant"),
    parent_tool_use_id: maybeText,
    error: maybeText,
    api_error: maybeText,
    api_error_params: lenient(RefusalParams),
    message: v.object({ content: v.array(Block) }),
  }),
  v.object({
    type: v.literal("result"),
    subtype: maybeText,
    is_error: maybeFlag,
    api_error: maybeText,
    result: maybeText,
    total_cost_usd: maybeNumber,
    errors: lenient(v.array(v.string())),
    permission_denials: lenient(v.array(v.object({ tool_name: v.string() }))),
  }),
]);

const CAP = "usage_limit_reached";
const WINDOWS: Record<string, Pick<Limit, "kind" | "model">> = {
  ...NAMED_WINDOWS,
  seven_day_overage_included: { kind: "model", model: "Fable" },
};

/** The mode as `--permission-mode` spells it. Hooks report "manual" as "default". */
export function permissionModeOf(name: string | undefined): PermissionMode | undefined {
  return name === "default" ? "manual" : PERMISSION_MODES.find((mode) => mode.toLowerCase() === name?.toLowerCase());
}

export function parseStreamLine(json: string): RunEvent | undefined {
  const line = parseJson(Line, json);
  if (!line) return undefined;
  if (line.type === "system") return { type: "started", usesApiKey: (line.apiKeySource ?? "none") !== "none" };
  if (line.type === "rate_limit_event") return readingOf(line.rate_limit_info);
  if (line.type === "user") {
    const results = line.message.content.flatMap((result) => {
      if (!result) return [];
      const { tool_use_id: id, content = "", is_error: isError = false } = result;
      return { id, isError, text: typeof content === "string" ? content : content.map(({ text }) => text).join("\n") };
    });
    return { type: "toolResults", results };
  }
  if (line.type === "result") {
    // A failed request still ends with the subtype "success".
    const isError = line.is_error ?? line.subtype !== "success";
    const ending = line.result ?? line.errors?.join("\n") ?? "";
    return {
      type: "result",
      // A server or a proxy may quote the token that it refuses.
      text: isError ? redactSecrets(ending) : ending,
      isError,
      isCap: isError && (line.api_error === CAP || refusalFromMessage(line.result ?? "") !== undefined),
      costUsd: line.total_cost_usd,
      deniedTools: line.permission_denials?.map((denial) => denial.tool_name) ?? [],
    };
  }
  const { content } = line.message;
  const said = content.flatMap((block) => block.text ?? []).join("\n");
  if (line.error) {
    const params = line.api_error === CAP ? line.api_error_params : undefined;
    return {
      type: "failure",
      isLoggedOut: line.error === "authentication_failed",
      refusal: params ? refusalFromParams(params) : refusalFromMessage(said),
    };
  }
  const calls = content.flatMap(({ type, id, name = "", input }) => (type === "tool_use" ? [{ id, name, input }] : []));
  return { type: "reply", text: said, calls, isSubagent: line.parent_tool_use_id !== undefined };
}

/** Whether the client's words, given before any request, decline to continue under another account. */
export function isAccountSwitchRefusal(message: string): boolean {
  return /allow-account-switch|(another|different) (account|organization)/i.test(message);
}

function readingOf(info: v.InferOutput<typeof LimitInfo>): RunEvent {
  const isUsingExtra = info.isUsingOverage === true;
  const meters = { ...info.unifiedWindows };
  // Extra usage is served with no refusal and may come with no meters, but it names the window that has run out.
  if (isUsingExtra) meters[info.rateLimitType ?? ""] = { utilization: 1, resetsAt: info.resetsAt };
  const limits = Object.entries(meters).flatMap(([name, meter]): Limit[] => {
    const window = WINDOWS[name];
    if (!window || !meter) return [];
    const percent = Math.round(meter.utilization * 1000) / 10;
    return [{ ...window, percent, resetsAt: meter.resetsAt && meter.resetsAt * 1000 }];
  });
  return { type: "reading", limits, isUsingExtra, isRefused: info.status === "rejected" && !isUsingExtra };
}
