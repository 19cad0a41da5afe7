// Draws the statusline once. Each source is read separately, so a failure removes only its part of the display.

import { isAbsolute } from "node:path";
import { callerProfile, defaultProfile, folderOf, type Profile } from "../../clients/claude/profile.ts";
import { liveSessions, type Session } from "../../clients/claude/sessions.ts";
import {
  MARGIN_COLUMNS,
  parseStatuslineInput,
  ROWS_SHOWN,
  type StatuslineInput,
} from "../../clients/claude/statusline-input.ts";
import type { Context } from "../../core/context.ts";
import { quietly } from "../../core/failures.ts";
import { readNote } from "../../core/notes.ts";
import { readSetting } from "../../core/settings.ts";
import { type Paint, withColour, withoutColour } from "../../core/text.ts";
import { startWorker } from "../../core/workers.ts";
import { needsMovingAhead } from "../../features/swap/function-hooks.ts";
import { accountRows } from "./account-rows.ts";
import { dueWork, type LastRefresh, launchRefresh, localClock, readRenderCache } from "./background.ts";
import { type Checkout, findCheckout } from "./checkout.ts";
import { type Canvas, fitRow } from "./figures.ts";
import { isList, type Layout, parseLayout, readLayout, type Segment, STATUSLINE_ASCII } from "./layout.ts";
import { observe } from "./observe.ts";
import { type SessionFacts, segmentRow } from "./segments.ts";
import { hiddenParts, STATUSLINE_USE } from "./settings.ts";

/** A segment that a feature supplies. */
export type Extra = {
  /** Names it in the settings. SWAP_HIDE_<NAME>=1 hides it too. A hidden extra is not refreshed. */
  name: Segment;
  /**
   * Runs on every render, so it reads one note and no more. Import it statically, from a file that imports only
   * lib/core: each further module that a render loads costs it time. Pass text from elsewhere through `oneLine`.
   */
  text(ctx: Context, paint: Paint, input: StatuslineInput): string | undefined | Promise<string | undefined>;
};

/** What differs from the user's settings and Claude Code's window. `above` is the user's own statusline. */
export type Options = { layout?: Layout; isAscii?: boolean; width?: number; paint?: Paint; above?: string[] };

/** The whole statusline, for Claude Code. */
export async function render(ctx: Context, payload: string, extras: Extra[]): Promise<void> {
  const input = parseStatuslineInput(payload);
  const above = await quietly(ctx, "statusline", async () =>
    readSetting(ctx, STATUSLINE_USE) === "both"
      ? (await import("./own.ts")).ownRows(ctx, pipePaint(ctx), payload, input.sessionId)
      : [],
  );
  await printStatusline(ctx, input, extras, { above });
}

/** Prints the rows, and then starts whatever work is due. */
export async function printStatusline(
  ctx: Context,
  input: StatuslineInput,
  extras: Extra[],
  options: Options,
): Promise<void> {
  const attempt = <T>(work: () => T | Promise<T>): Promise<T | undefined> => quietly(ctx, "statusline", work);
  const { cwd } = input;
  const isHidden = (await attempt(() => hiddenParts(ctx))) ?? (() => false);
  const chosen = options.layout ?? (await attempt(() => readLayout(ctx))) ?? parseLayout("full") ?? [];
  const layout = chosen.map((row) => row.filter((name) => !isHidden(name)));
  const has = (name: Segment): boolean => layout.some((row) => row.includes(name));
  const cache = await attempt(() => readRenderCache(ctx));
  const sessions = (await attempt(() => openSessions(ctx, cache?.profilesInUse ?? []))) ?? [];
  const session = sessions.find(({ pid }) => String(pid) === ctx.env.CLAUDE_PID);
  const observed = await attempt(() => observe(ctx, input, session?.startedAt));
  const checkout = cwd && isAbsolute(cwd) && has("git") ? await attempt(() => findCheckout(ctx, cwd)) : undefined;

  const canvas: Canvas = {
    width: options.width ?? Math.max(1, ctx.columns() - MARGIN_COLUMNS),
    paint: options.paint ?? pipePaint(ctx),
    isAscii: options.isAscii ?? (await attempt(() => readSetting(ctx, STATUSLINE_ASCII))),
    now: ctx.now(),
    clock: (at) => cache?.clocks[at] ?? localClock(at),
  };
  const notices = new Map<Segment, string>();
  for (const { name, text } of extras.filter((extra) => has(extra.name))) {
    const notice = await quietly(ctx, `statusline ${name}`, () => text(ctx, canvas.paint, input));
    if (notice) notices.set(name, notice);
  }
  const facts = { input, observed, checkout, sessions: sessions.length, notices };
  await ctx.print(drawRows(canvas, layout, facts, options.above ?? []).join("\n"));
  // A session also counts as busy while it starts and while it answers a typed command, so it must have had a reply.
  const isWorking = session?.status === "busy" && input.replyMark !== undefined;
  if (isWorking && observed?.payer.account && observed.payer.source === "live")
    await attempt(() => moveAheadIfDue(ctx, session, input.modelId));
  await attempt(() => refreshIfDue(ctx, checkout, observed?.activeAt ?? 0));
}

// The client reads the output from a pipe and shows its colours.
function pipePaint(ctx: Context): Paint {
  return ctx.env.NO_COLOR ? withoutColour : withColour;
}

// Headless runs register too, including overkit's usage probes, but the user does not have those open.
function openSessions(ctx: Context, profilesInUse: Profile[]): Session[] {
  const profiles = [callerProfile(ctx), defaultProfile(ctx), ...profilesInUse];
  const distinct = new Map(profiles.map((profile) => [folderOf(profile), profile]));
  return [...distinct.values()].flatMap(liveSessions).filter(({ entrypoint }) => !entrypoint?.startsWith("sdk"));
}

// When the client cannot show every row, the lists give way first, and then the user's own rows.
function drawRows(canvas: Canvas, layout: Layout, facts: SessionFacts, above: string[]): string[] {
  const { input, observed, notices } = facts;
  const fixed = layout.map((row) => (isList(row[0]) ? "" : segmentRow(canvas, row, facts)));
  const free = Math.max(0, ROWS_SHOWN - fixed.filter(Boolean).length);
  const own = above.slice(0, free);
  const lines = (name: Segment | undefined): string[] => (name && isList(name) && notices.get(name)?.split("\n")) || [];
  let room = free - own.length;
  const roomForOthers = Math.max(1, room - layout.flatMap(([name]) => lines(name)).length);
  const others = observed?.accounts.filter(({ account }) => account.id !== observed.payer.account?.id) ?? [];
  const rows = layout.flatMap(([name], index) => {
    if (!isList(name)) return fixed[index] || [];
    const list =
      name === "others"
        ? accountRows(canvas, others, { rows: roomForOthers, model: input.modelId })
        : lines(name).map((line) => fitRow(canvas, [], () => line));
    const shown = list.slice(0, room);
    room -= shown.length;
    return shown;
  });
  return [...own, ...rows];
}

// The client ends a render when the next is due, so the switch is left to a process of its own.
async function moveAheadIfDue(ctx: Context, session: Session, model: string | undefined): Promise<void> {
  if (!model || !needsMovingAhead(ctx, session)) return;
  const { planMoveAhead } = await import("../../features/swap/move-ahead.ts");
  if (!(await planMoveAhead(ctx, { model, source: "replies" }))) return;
  startWorker(ctx, "statusline", "move-ahead", [{ model, source: "replies" }]);
}

async function refreshIfDue(ctx: Context, checkout: Checkout | undefined, activeAt: number): Promise<void> {
  const last = readNote<LastRefresh>(ctx, "statusline", "launch");
  const work = dueWork(last, { checkout, activeAt, now: ctx.now() });
  if (work) await launchRefresh(ctx, work, last);
}
