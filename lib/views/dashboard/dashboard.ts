// The running dashboard: reads the snapshot every few seconds, and answers keys from the snapshot that it has.

import type { Context } from "../../core/context.ts";
import { describeError } from "../../core/errors.ts";
import { oneLine, type Paint, paintFor } from "../../core/text.ts";
import { hasElapsed, MINUTE, SECOND } from "../../core/time.ts";
import { startWorker } from "../../core/workers.ts";
import { type Action, intentOf, perform, type StatusMessage } from "./actions.ts";
import { composeFrame, type Frame, type Position } from "./frame.ts";
import { GUTTER, paneWidths } from "./panes.ts";
import { FullScreen } from "./screen.ts";
import { readSnapshot, type Snapshot } from "./snapshot.ts";

const READ_EVERY = 3 * SECOND;
const GATHER_EVERY = MINUTE;
const SUCCESS_SHOWN_FOR = 6 * SECOND;

/** Shows the dashboard until it is closed, and returns the exit code. */
export async function showDashboard(ctx: Context): Promise<number> {
  using dashboard = new Dashboard(ctx);
  return await dashboard.run();
}

class Dashboard implements Disposable {
  private readonly ending = Promise.withResolvers<number>();
  private readonly ctx: Context;
  private readonly paint: Paint;
  private readonly screen: FullScreen;
  private position: Position = { tops: [] };
  private shown?: { snapshot: Snapshot; frame: Frame };
  private running?: Action;
  private gatheredAt = 0;
  private saidAt = 0;

  constructor(ctx: Context) {
    // A notice on stderr would be written across the view.
    this.ctx = { ...ctx, notice: async (text) => this.say({ text: oneLine(text), tone: "warning" }) };
    this.paint = paintFor(ctx);
    this.screen = new FullScreen({
      key: (name) => this.press(name),
      cleared: () => this.read(),
      closed: this.ending.resolve,
      crashed: this.ending.reject,
    });
  }

  async run(): Promise<number> {
    this.read();
    void this.gather(true);
    const timer = setInterval(() => this.tick(), READ_EVERY);
    return await this.ending.promise.finally(() => clearInterval(timer));
  }

  [Symbol.dispose](): void {
    this.screen[Symbol.dispose]();
  }

  private tick(): void {
    const now = this.ctx.now();
    if (this.position.message?.tone === "success" && hasElapsed(this.saidAt, SUCCESS_SHOWN_FOR, now)) this.say();
    if (hasElapsed(this.gatheredAt, GATHER_EVERY, now)) void this.gather(false);
    this.read();
  }

  private read(): void {
    const widths = paneWidths(this.screen.size.columns);
    const view = { now: this.ctx.now(), paint: this.paint };
    const accounts = { ...view, columns: widths.accounts - GUTTER };
    this.draw(readSnapshot(this.ctx, { accounts, work: { ...view, columns: widths.work - GUTTER } }));
  }

  private draw(snapshot: Snapshot): void {
    const frame = composeFrame(snapshot, this.position, this.screen.size, this.paint);
    // Once shown, the cursor stays on its account, even if a swap makes another one live.
    this.position = { ...this.position, tops: frame.tops, selected: frame.selected?.key };
    this.shown = { snapshot, frame };
    this.screen.draw(frame.lines);
  }

  private press(key: string): void {
    if (!this.shown) return;
    const { snapshot, frame } = this.shown;
    const intent = intentOf(key, snapshot, frame);
    if (!this.running) this.say();
    if (intent === "quit") this.ending.resolve(0);
    else if (intent === "refresh") void this.refresh();
    else if (intent && "action" in intent) void this.act(intent.action);
    else this.position = { ...this.position, ...intent?.move };
    this.draw(snapshot);
  }

  // Actions run one at a time, so that holding a key down does not start many processes.
  private async act(action: Action): Promise<void> {
    if (this.running) return this.say({ text: `${this.running.progress} Wait for it to end.`, tone: "progress" });
    this.running = action;
    this.say({ text: action.progress, tone: "progress" });
    this.say(await perform(this.ctx, action));
    this.running = undefined;
    this.read();
  }

  private async refresh(): Promise<void> {
    if (!hasElapsed(this.gatheredAt, SECOND, this.ctx.now())) return;
    if (!this.running) this.say({ text: "Asking for any figures over 3 minutes old.", tone: "success" });
    await this.gather(true);
  }

  private async gather(isFresh: boolean): Promise<void> {
    this.gatheredAt = this.ctx.now();
    try {
      await startWorker(this.ctx, "cswap", "dashboard", [isFresh]).exited;
    } catch (error) {
      this.say({ text: oneLine(describeError(error)), tone: "failure" });
    }
    this.read();
  }

  private say(message?: StatusMessage): void {
    this.position = { ...this.position, message };
    this.saidAt = this.ctx.now();
  }
}
