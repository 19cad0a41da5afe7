import { readUsage, updateUsage } from "../../../lib/accounts/usage/record.ts";
import { withProbeReading } from "../../../lib/accounts/usage/usage.ts";
import { writeNote } from "../../../lib/core/notes.ts";
import { DAY, HOUR, MINUTE } from "../../../lib/core/time.ts";
import { registered, registerNext } from "../../app/commands/cswap/setup.ts";
import sample from "../../fixtures/statusline-after-reply.json";
import { contextIn } from "../../support/context.ts";
import { type RunOptions, Sandbox } from "../../support/sandbox.ts";

const START = Math.floor(Date.now() / MINUTE) * MINUTE;
const FIVE_HOUR_END = START + 2 * HOUR;

/** Each account's week ends an hour after the one before. */
export const weekEnd = (number: number) => START + DAY + number * HOUR;

export const limits = (number: number, fiveHour: number, week: number) => ({
  five_hour: { used_percentage: fiveHour, resets_at: FIVE_HOUR_END / 1000 },
  seven_day: { used_percentage: week, resets_at: weekEnd(number) / 1000 },
});

/** The fields that tell of that many replies, each of which took `ms`. */
export const replies = (count: number, ms = 10) => ({
  cost: { total_api_duration_ms: count * ms },
  prompt_cache: { requests: count },
});

/** A sandbox with accounts, whose `render` starts no background refresh. */
export class StatuslineSandbox extends Sandbox {
  readonly ctx = contextIn(this);

  /** The last one is left live. */
  async register(...names: string[]) {
    this.tools.standIn("claude", "exit 1");
    for (const name of names) await registerNext(this, name);
  }

  account(name: string) {
    return registered(this, name);
  }

  probed(name: string, [fiveHour, week, fable]: [number, number, number], at = Date.now()) {
    const { id, number } = this.account(name);
    const limits = [
      { kind: "five_hour" as const, percent: fiveHour, resetsAt: FIVE_HOUR_END },
      { kind: "weekly" as const, percent: week, resetsAt: weekEnd(number) },
      { kind: "model" as const, model: "Fable", percent: fable, resetsAt: weekEnd(number) },
    ];
    updateUsage(this.ctx, id, (usage) => withProbeReading({ ...usage, windows: [] }, { limits }, at));
  }

  window(name: string, kind: string) {
    return readUsage(this.ctx, this.account(name).id).windows.find((window) => window.kind === kind);
  }

  payload(fields: object = {}) {
    return JSON.stringify({
      ...sample,
      rate_limits: undefined,
      ...replies(0),
      workspace: { current_dir: this.project },
      ...fields,
    });
  }

  holdRefresh() {
    const at = Date.now() + MINUTE / 2;
    writeNote(this.ctx, "statusline", "launch", { at, upkeepAt: at });
  }

  render(fields: object = {}, { env, ...options }: RunOptions = {}) {
    this.holdRefresh();
    return this.succeed(["statusline"], { stdin: this.payload(fields), env: { NO_COLOR: "1", ...env }, ...options });
  }

  git(...args: string[]) {
    return this.succeed(["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args]);
  }

  async commitProject() {
    this.write("project/a.txt", "one\n");
    for (const args of ["init -b main", "add .", "commit -m start"]) await this.git(...args.split(" "));
  }

  inspect(root = this.project) {
    return this.succeed(["statusline", "--worker", "statusline", JSON.stringify([{ checkout: root }])]);
  }
}
