// The running dashboard: reads the snapshot every few seconds, and answers keys from the snapshot that it has.

import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { oneLine, paintFor } from "../../core/text.ts";
import { hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import { type Action, intentOf, perform, type StatusMessage } from "./actions.ts";
import { composeFrame, type Frame, GUTTER, type Position, paneWidths } from "./frame.ts";
import { FullScreen } from "./screen.ts";
import { readSnapshot, type Snapshot } from "./snapshot.ts";

const READ_EVERY = 3 * SECOND;
const REFRESH_EVERY = MINUTE;
const SUCCESS_SHOWN_FOR = 6 * SECOND;

/** Shows the dashboard until it is closed, and returns the exit code. */
export async function showDashboard(outer: Context): Promise<number> {
  // A notice on stderr would be written across the view.
  const ctx: Context = { ...outer, notice: async (text) => say({ text: oneLine(text), tone: "warning" }) };
  const paint = paintFor(ctx);
  const ending = Promise.withResolvers<number>();
  let position: Position = { tops: [] };
  let shown: { snapshot: Snapshot; frame: Frame } | undefined;
  let running: Action | undefined;
  let [refreshedAt, saidAt] = [0, 0];

  using screen = new FullScreen({ key: press, cleared: read, closed: ending.resolve, crashed: ending.reject });
  read();
  void refresh(true);
  using _timer = setInterval(tick, READ_EVERY);
  return await ending.promise;

  function tick(): void {
    if (position.message?.tone === "success" && hasElapsed(saidAt, SUCCESS_SHOWN_FOR, ctx.now())) say();
    if (hasElapsed(refreshedAt, REFRESH_EVERY, ctx.now())) void refresh(false);
    read();
  }

  function read(): void {
    const widths = paneWidths(screen.size.columns);
    const view = { now: ctx.now(), paint };
    const accounts = { ...view, columns: widths.accounts - GUTTER };
    draw(readSnapshot(ctx, { accounts, work: { ...view, columns: widths.work - GUTTER } }));
  }

  function draw(snapshot: Snapshot): void {
    const frame = composeFrame(snapshot, position, screen.size, paint);
    // Once shown, the cursor stays on its account, even if a swap makes another one live.
    position = { ...position, tops: frame.tops, selected: frame.selected?.key };
    shown = { snapshot, frame };
    screen.draw(frame.lines);
  }

  function press(key: string): void {
    if (!shown) return;
    const { snapshot, frame } = shown;
    const intent = intentOf(key, snapshot, frame);
    if (!running) say();
    if (intent === "quit") ending.resolve(0);
    else if (intent === "refresh") refreshByKey();
    else if (intent && "action" in intent) void act(intent.action);
    else position = { ...position, ...intent?.move };
    draw(snapshot);
  }

  // Actions run one at a time, so that holding a key down does not start many processes.
  async function act(action: Action): Promise<void> {
    if (running) return say({ text: `${running.progress} Wait for it to end.`, tone: "progress" });
    running = action;
    say({ text: action.progress, tone: "progress" });
    say(await perform(ctx, action));
    running = undefined;
    read();
  }

  function refreshByKey(): void {
    if (!hasElapsed(refreshedAt, SECOND, ctx.now())) return;
    if (!running) say({ text: "Asking for any figures over 3 minutes old.", tone: "success" });
    void refresh(true);
  }

  async function refresh(isFresh: boolean): Promise<void> {
    refreshedAt = ctx.now();
    try {
      await startWorker(ctx, "cswap", "dashboard", [isFresh]).exited;
    } catch (error) {
      say({ text: oneLine(describeError(error)), tone: "failure" });
    }
    read();
  }

  function say(message?: StatusMessage): void {
    position = { ...position, message };
    saidAt = ctx.now();
  }
}
