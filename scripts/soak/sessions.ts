// The interactive sessions, and the user who keeps typing in them.
import { SECOND } from "../../lib/core/time.ts";
import { pinnedTo } from "../../test/app/commands/cswap/setup.ts";
import { type ClaudeTerminal, openClaude } from "../../test/support/claude.ts";
import { numberedPrompt } from "./model.ts";
import type { Exchange } from "./traffic.ts";
import type { Name, World } from "./world.ts";

// Two share a home, and three accounts are left to probes and subagents.
const PINS: (Name | undefined)[] = [undefined, undefined, undefined, undefined, "ann", "ann", "bob", "cy"];

export class Session {
  private prompts = 0;

  constructor(
    private readonly world: World,
    private readonly terminal: ClaudeTerminal,
    readonly identity: { id: string; who: string; pin?: Name },
  ) {}

  /** Types a prompt and returns the first request that carried it, whatever the answer. */
  async prompt(): Promise<Exchange> {
    const number = ++this.prompts;
    await this.type(numberedPrompt(number));
    const sent = (): Exchange | undefined =>
      this.world.traffic.turnsOf(this.identity.id).find(({ prompts }) => prompts >= number);
    return await this.terminal.waitUntil(sent, `the request for prompt ${number}`);
  }

  async keepPrompting(): Promise<void> {
    const chance = this.world.chance(this.identity.who);
    await this.world.repeat(async () => {
      await this.prompt();
      await this.world.pause(chance.between(SECOND / 2, 6 * SECOND));
    });
  }

  /** A prompt is worked through to its report. */
  async expectReport(): Promise<void> {
    const { at } = await this.prompt();
    const isItsReport = (turn: Exchange): boolean => turn.at >= at && turn.isReport;
    await this.terminal.waitUntil(() => this.world.traffic.turnsOf(this.identity.id).some(isItsReport), "a report");
  }

  async close(): Promise<void> {
    await this.type("/exit");
    await this.terminal.exitCode();
  }

  // The client's limit menu can open at any moment, and swallows what is typed.
  private async type(line: string): Promise<void> {
    const { terminal } = this;
    const hasMenu = (): boolean => terminal.screen().includes("enter to confirm");
    for (;;) {
      await terminal.waitUntil(() => hasMenu() || terminal.isIdle, "an idle prompt");
      if (!hasMenu()) {
        terminal.press("ctrl+u");
        terminal.type(line);
        await terminal.waitUntil(() => hasMenu() || new RegExp(`─\n❯\\s${line}`).test(terminal.screen()), "the echo");
      }
      if (!hasMenu()) return terminal.press("enter");
      terminal.press("escape");
      await terminal.waitUntil(() => !hasMenu(), "the menu to close");
    }
  }
}

export function openSessions(world: World): Promise<Session[]> {
  return Promise.all(
    PINS.map(async (pin, index) => {
      const id = crypto.randomUUID();
      const who = `session ${index + 1} (${pin ? `pinned to ${pin}` : "live"})`;
      if (pin) world.pins.set(id, { who, accounts: new Set([pin]) });
      const terminal = await openClaude(world.desk, { ...(pin && pinnedTo(pin)), args: ["--session-id", id] });
      return new Session(world, terminal, { id, who, pin });
    }),
  );
}
