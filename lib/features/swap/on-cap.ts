import { readRoster } from "../../accounts/logins/roster.ts";
import { type Payer, whoPays } from "../../accounts/usage/payer.ts";
import { updateUsage } from "../../accounts/usage/record.ts";
import { type Usage, withRefusal } from "../../accounts/usage/usage.ts";
import { type HookInput, isHeadless } from "../../clients/claude/hook-protocol.ts";
import { awaitLastRequest } from "../../clients/claude/last-request.ts";
import { isSameLimit, isSlowdown, type Refusal, refusalFromMessage } from "../../clients/claude/limits.ts";
import type { Context } from "../../core/context.ts";
import { notify } from "../../os/notify.ts";
import { rescue } from "./rescue.ts";
import { retryLater } from "./retry.ts";
import { failedLogin, TRANSCRIPT_WAIT, whoRefused } from "./serving.ts";
import { limitStoppage } from "./stoppage.ts";

export async function onRateLimit(ctx: Context, input: HookInput): Promise<void> {
  const message = input.last_assistant_message ?? "";
  if (isSlowdown(message)) return retryLater(ctx, input, "The server was limiting requests for a while.");
  // The message is enough to switch on. The transcript adds the reset time, and outlasts changes of wording.
  const recorded = async (): Promise<Refusal | undefined> => (await awaitLastRequest(input, TRANSCRIPT_WAIT))?.refusal;
  const refusal = refusalFromMessage(message) ?? (await recorded());
  const login = refusal && (await failedLogin(ctx, input));
  if (!refusal) return;
  if (!login) return await explainStaying(ctx, input);
  const { account, isCertain } = await whoRefused(ctx, login.roster, login.current, input);
  const at = ctx.now();
  if (isCertain) updateUsage(ctx, account.id, (usage) => withRefusal(usage, refusal, at));
  await rescue(ctx, input, {
    ...limitStoppage(account, refusal),
    async settle() {
      const exact = isCertain && (await recorded());
      if (exact) updateUsage(ctx, account.id, (usage) => withRefusal(withoutGuess(usage, refusal, at), exact, at));
    },
  });
  if (isCertain) (await import("../../services/remote/spread-cap.ts")).spreadCap(ctx, account, input.model);
}

// Nothing else would tell the user why the usual switch did not come.
async function explainStaying(ctx: Context, input: HookInput): Promise<void> {
  const { source, account, stranger } = whoPays(ctx, readRoster(ctx));
  // With a registered login in place, the session has brought a token, as a script does.
  if (isHeadless(ctx, input) || (account && source !== "folder")) return;
  const reasons: Partial<Record<Payer["source"], string>> = {
    override: `It does not use the stored login (${stranger}).`,
    folder: "Its CLAUDE_CONFIG_DIR is not an account's folder. To register that login: cswap add --dir <folder>",
  };
  const reason = reasons[source] ?? "Its login is not registered. To add it: cswap add";
  await notify(ctx, {
    title: "Claude has stopped",
    body: `A session has reached a limit, and was not moved. ${reason}`,
  });
}

function withoutGuess(usage: Usage, guess: Refusal, at: number): Usage {
  return { ...usage, blocks: usage.blocks.filter((block) => block.at !== at || !isSameLimit(block, guess)) };
}
