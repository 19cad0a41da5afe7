// Takes the whole terminal over, and gives it back as it was.
import { constants } from "node:os";
import { emitKeypressEvents, type Key } from "node:readline";
import { onSignals } from "../../core/subprocess.ts";
import type { Size } from "./frame.ts";

export type Listeners = {
  /** Named as in "q", "up", "ctrl+c" and "shift+tab". */
  key(name: string): void;
  /** The screen is blank, and may have a new size. */
  cleared(): void;
  closed(code: number): void;
  crashed(error: unknown): void;
};

// The alternate screen, no cursor, no wrapping, and pasted text in brackets.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";
const ENDINGS: NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGALRM", "SIGUSR2"];

export class FullScreen implements Disposable {
  private shown: string[] = [];
  private isEntered = false;
  private isPasting = false;
  private stops = this.catchStops();
  private readonly owned = new DisposableStack();

  constructor(private readonly listeners: Listeners) {
    const end = (signal: NodeJS.Signals): void => listeners.closed(128 + constants.signals[signal]);
    this.owned.use(onSignals(ENDINGS, end));
    this.owned.use(onSignals(["SIGCONT"], () => this.resume()));
    this.listen(process, "exit", () => this.leave());
    this.listen(process, "uncaughtException", listeners.crashed);
    this.listen(process, "unhandledRejection", listeners.crashed);
    emitKeypressEvents(process.stdin);
    this.listen(process.stdin, "keypress", (_text, key) => this.pressed(key as Key));
    this.listen(process.stdout, "resize", () => this.clear());
    // A terminal that has gone fails every read and write, the last ones too, so these stay for good.
    const hangUp = (): void => end("SIGHUP");
    process.stdin.on("end", hangUp).on("error", hangUp);
    process.stdout.on("error", hangUp);
    this.enter();
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  draw(lines: string[]): void {
    // Only the lines that have changed are written.
    const changed = lines.map((line, row) => (line === (this.shown[row] ?? "") ? "" : `\x1b[${row + 1}H${line}\x1b[K`));
    const text = changed.join("");
    this.shown = lines;
    if (text && this.isEntered) process.stdout.write(text);
  }

  [Symbol.dispose](): void {
    this.leave();
    this.stops[Symbol.dispose]();
    this.owned.dispose();
    process.stdin.pause();
  }

  private listen(source: NodeJS.EventEmitter, event: string, listener: (...values: unknown[]) => void): void {
    source.on(event, listener);
    this.owned.defer(() => source.off(event, listener));
  }

  // Pasted text would otherwise switch and disable accounts, letter by letter.
  private pressed({ name = "", ctrl, meta, shift }: Key): void {
    const key = `${ctrl ? "ctrl+" : ""}${meta && name !== "escape" ? "alt+" : ""}${shift ? "shift+" : ""}${name}`;
    if (name.startsWith("paste-")) this.isPasting = name === "paste-start";
    else if (this.isPasting && key !== "ctrl+c") return;
    else if (key === "ctrl+z") this.suspend();
    else if (key === "ctrl+l") this.clear();
    else this.listeners.key(key);
  }

  private enter(): void {
    process.stdin.setRawMode(true);
    process.stdout.write(`${ENTER}\x1b[2J`);
    this.isEntered = true;
    this.shown = [];
  }

  private leave(): void {
    if (!this.isEntered) return;
    this.isEntered = false;
    process.stdout.write(LEAVE);
    process.stdin.setRawMode(false);
  }

  private clear(): void {
    process.stdout.write("\x1b[2J");
    this.shown = [];
    this.listeners.cleared();
  }

  private catchStops(): Disposable {
    return onSignals(["SIGTSTP"], () => this.suspend());
  }

  // The call returns once the job is continued, or at once where no shell controls jobs: the system then drops the signal.
  private suspend(): void {
    this.leave();
    this.stops[Symbol.dispose]();
    process.kill(0, "SIGTSTP");
    this.stops = this.catchStops();
    this.resume();
  }

  private resume(): void {
    this.leave();
    this.enter();
    // A stopped job is not told when the window changes size.
    process.kill(process.pid, "SIGWINCH");
    this.listeners.cleared();
  }
}
