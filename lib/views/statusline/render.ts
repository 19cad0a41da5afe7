// Draws the statusline once. Each source is read separately, so a failure removes only its part of the display.

import { isAbsolute } from "node:path";
import { callerProfile, defaultProfile, folderOf, type Profile } from "../../clients/claude/profile.ts";
import { liveSessions, type Session } from "../../clients/claude/sessions.ts";
import type { StatuslineInput } from "../../clients/claude/statusline-input.ts";
import { MARGIN_COLUMNS, parseStatuslineInput, ROWS_SHOWN } from "../../clients/claude/statusline-input.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { fit } from "../../core/layout.ts";
import { readNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { type Paint, withColour, withoutColour } from "../../core/text.ts";
import { startWorker } from "../../core/workers.ts";
import { needsMovingAhead, planMoveAhead } from "../../features/swap/move-ahead.ts";
import { dueWork, type LastRefresh, launchRefresh, localClock, readRenderCache } from "./background.ts";
import { type Checkout, findCheckout } from "./checkout.ts";
import { observe } from "./observe.ts";
import { accountRows, type Canvas, headRow, meterRow } from "./rows.ts";
import { hiddenParts, STATUSLINE_USE } from "./settings.ts";

/** Text that a feature adds below the accounts. */
export type Extra = {
  /** Names it in the `statusline.hide` setting. SWAP_HIDE_<NAME>=1 hides it too. A hidden extra is not refreshed. */
  name: string;
  /** Whether each line of it gets a row. The others share the last row, where the later ones are dropped first. */
  ownRow?: boolean;
  /**
   * Runs on every render, so it reads one note and no more. Import it statically, from a file that imports only
   * lib/core: each further module that a render loads costs it time. Pass text from elsewhere through `oneLine`.
   */
  text(ctx: Context, paint: Paint, input: StatuslineInput): string | undefined | Promise<string | undefined>;
};

export async function render(ctx: Context, payload: string, extras: Extra[]): Promise<void> {
  const attempt = <T>(work: () => T | Promise<T>): Promise<T | undefined> => quietly(ctx, "statusline", work);
  const input = parseStatuslineInput(payload);
  const { cwd } = input;
  const isHidden = (await attempt(() => hiddenParts(ctx))) ?? (() => false);
  const cache = await attempt(() => readRenderCache(ctx));
  const sessions = (await attempt(() => openSessions(ctx, cache?.profilesInUse ?? []))) ?? [];
  const session = sessions.find(({ pid }) => String(pid) === ctx.env.CLAUDE_PID);
  const observed = await attempt(() => observe(ctx, input, session?.startedAt));
  const checkout = cwd && isAbsolute(cwd) && !isHidden("git") ? await attempt(() => findCheckout(ctx, cwd)) : undefined;

  const canvas: Canvas = {
    width: Math.max(1, ctx.columns() - MARGIN_COLUMNS),
    // The client reads the output from a pipe and shows its colours.
    paint: ctx.env.NO_COLOR ? withoutColour : withColour,
    now: ctx.now(),
    clock: (at) => cache?.clocks[at] ?? localClock(at),
  };
  const facts = { input, observed, checkout, sessions: isHidden("sessions") ? 0 : sessions.length };
  const own = await attempt(async () =>
    readSetting(ctx, STATUSLINE_USE) === "both"
      ? (await import("./own.ts")).ownRows(ctx, canvas.paint, payload, input.sessionId)
      : [],
  );
  const top = [...(own ?? []).slice(0, ROWS_SHOWN - 2), headRow(canvas, facts), meterRow(canvas, facts)];
  const shownExtras = extras.filter(({ name }) => !isHidden(name));
  const bottom = await extraRows(ctx, canvas, shownExtras, input);
  const others = observed?.accounts.filter(({ account }) => account.id !== observed.payer.account?.id) ?? [];
  const rows = Math.max(1, ROWS_SHOWN - top.length - bottom.length);
  const middle = isHidden("others") ? [] : accountRows(canvas, others, { rows, model: input.modelId });
  await ctx.print([...top, ...middle, ...bottom].filter(Boolean).join("\n"));
  // A session also counts as busy while it starts and while it answers a typed command, so it must have had a reply.
  const isWorking = session?.status === "busy" && input.replyMark !== undefined;
  if (isWorking && observed?.payer.account && observed.payer.source === "live")
    await attempt(() => moveAheadIfDue(ctx, session, input.modelId));
  await attempt(() => refreshIfDue(ctx, checkout, observed?.activeAt ?? 0));
}

// Headless runs register too, including overkit's usage probes, but the user does not have those open.
function openSessions(ctx: Context, profilesInUse: Profile[]): Session[] {
  const profiles = [callerProfile(ctx), defaultProfile(ctx), ...profilesInUse];
  const distinct = new Map(profiles.map((profile) => [folderOf(profile), profile]));
  return [...distinct.values()].flatMap(liveSessions).filter(({ entrypoint }) => !entrypoint?.startsWith("sdk"));
}

async function extraRows(
  ctx: Context,
  { paint, width }: Canvas,
  extras: Extra[],
  input: StatuslineInput,
): Promise<string[]> {
  const rows: string[][] = [];
  const shared: string[] = [];
  for (const extra of extras) {
    const text = await quietly(ctx, `statusline ${extra.name}`, () => extra.text(ctx, paint, input));
    if (text && extra.ownRow) rows.push(...text.split("\n").map((line) => [line]));
    else if (text) shared.push(text);
  }
  return [...rows, shared].flatMap(([first, ...rest]) =>
    first ? fit(width, rest.toReversed(), (shows) => [first, ...rest.filter(shows)].join(paint("dim", " | "))) : [],
  );
}

// The client ends a render when the next is due, so the switch is left to a process of its own.
async function moveAheadIfDue(ctx: Context, session: Session, model: string | undefined): Promise<void> {
  if (!model || !needsMovingAhead(ctx, session)) return;
  if (!(await planMoveAhead(ctx, { model, source: "replies" }))) return;
  startWorker(ctx, "statusline", "move-ahead", [{ model, source: "replies" }]);
}

async function refreshIfDue(ctx: Context, checkout: Checkout | undefined, activeAt: number): Promise<void> {
  const last = readNote<LastRefresh>(ctx, "statusline", "launch");
  const work = dueWork(last, { checkout, activeAt, now: ctx.now() });
  if (work) await launchRefresh(ctx, work, last);
}
