// The interactive sessions, and the user who keeps typing in them.

import { homeOf } from "../../lib/accounts/logins/account.ts";
import { readRoster } from "../../lib/accounts/logins/roster.ts";
import { defaultProfile } from "../../lib/clients/claude/profile.ts";
import { liveSessions } from "../../lib/clients/claude/sessions.ts";
import { SECOND } from "../../lib/core/time.ts";
import { pinnedTo } from "../../test/app/commands/cswap/setup.ts";
import { type ClaudeTerminal, openClaude } from "../../test/support/claude.ts";
import { waitFor } from "../../test/support/wait.ts";
import { numberedPrompt, promptIn } from "./model.ts";
import type { Folder, Name } from "./places.ts";
import type { Exchange } from "./traffic.ts";
import type { World } from "./world.ts";

type Identity = { id: string; who: string; cwd: Folder; pin?: Name };

const SESSIONS: Pick<Identity, "cwd" | "pin">[] = [
  { cwd: "project" },
  { cwd: "project" },
  { cwd: "project" },
  { cwd: "project", pin: "ann" },
  { cwd: "project", pin: "ann" },
  { cwd: "blog", pin: "cy" },
  { cwd: "hobby" },
  { cwd: "employer", pin: "gus" },
];

export class Session {
  private prompts = 0;

  constructor(
    private readonly world: World,
    private terminal: ClaudeTerminal,
    readonly identity: Identity,
  ) {}

  /** Types a prompt and returns the first request that carried it, whatever the answer. */
  async prompt(): Promise<Exchange> {
    const number = ++this.prompts;
    await this.type(promptIn(this.identity.cwd, numberedPrompt(number)));
    const sent = (): Exchange | undefined =>
      this.world.traffic.turnsOf(this.identity.id).find(({ prompts }) => prompts >= number);
    // A menu that opens just as the prompt is typed holds it back until it is closed.
    for (;;) {
      const request = await this.terminal.waitUntil(() => sent() ?? this.hasMenu(), `the request for prompt ${number}`);
      if (request !== true) return request;
      await this.closeMenu();
    }
  }

  async keepPrompting(): Promise<void> {
    const chance = this.world.chance(this.identity.who);
    await this.world.repeat(async () => {
      await this.prompt();
      await this.world.pause(chance.between(0, 2 * SECOND));
      // Some pauses outlast the time after which the client's locks count as stale.
      if (chance.oneIn(4)) await this.pauseClient(chance.between(1, 20) * SECOND);
      else if (chance.oneIn(5) && this.prompts > 1) await this.killClient();
      await this.world.pause(chance.between(SECOND / 2, 6 * SECOND));
    });
  }

  /** Reports the limit menu in a session that overkit could have moved. */
  checkMenu(): void {
    if (this.identity.pin || !this.hasMenu()) return;
    this.world.violate("menu", `${this.identity.who} is at the menu:\n${this.terminal.screen()}`);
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

  private async pauseClient(waitMs: number): Promise<void> {
    const pid = await this.stopClient();
    this.world.pauses++;
    await this.world.pause(waitMs);
    process.kill(pid, "SIGCONT");
  }

  private async killClient(): Promise<void> {
    process.kill(await this.stopClient(), "SIGKILL");
    this.world.kills.push("client");
    await this.terminal.exitCode();
    this.terminal = await open(this.world, this.identity, "--resume");
  }

  // A client that is stopped or killed while it renews a login loses that login, with or without overkit. It holds a
  // lock all that time, so it is let go again until it has been stopped at a moment when there is no such lock.
  private stopClient(): Promise<number> {
    const { box } = this.world;
    const profiles = [defaultProfile(box.ctx), ...readRoster(box.ctx).accounts.map(homeOf)];
    const isRenewing = (): boolean => profiles.some(({ dir }) => box.exists(`${dir}/.oauth_refresh.lock`));
    return waitFor(async () => {
      const pid = profiles.flatMap(liveSessions).find(({ sessionId }) => sessionId === this.identity.id)?.pid;
      if (!pid || isRenewing()) return undefined;
      process.kill(pid, "SIGSTOP");
      await Bun.sleep(20);
      if (!isRenewing()) return pid;
      process.kill(pid, "SIGCONT");
      return undefined;
    }, "a moment with no renewal");
  }

  private hasMenu(): boolean {
    return this.terminal.screen().includes("enter to confirm");
  }

  // The client's limit menu can open at any moment, and swallows what is typed.
  private async type(line: string): Promise<void> {
    const { terminal } = this;
    const hasMenu = (): boolean => this.hasMenu();
    for (;;) {
      await terminal.waitUntil(() => hasMenu() || terminal.isIdle, "an idle prompt");
      if (!hasMenu()) {
        terminal.press("ctrl+u");
        terminal.type(line);
        await terminal.waitUntil(() => hasMenu() || new RegExp(`─\n❯\\s${line}`).test(terminal.screen()), "the echo");
      }
      if (!hasMenu()) return terminal.press("enter");
      await this.closeMenu();
    }
  }

  private async closeMenu(): Promise<void> {
    this.checkMenu();
    this.terminal.press("escape");
    await this.terminal.waitUntil(() => !this.hasMenu(), "the menu to close");
  }
}

export function openSessions(world: World): Promise<Session[]> {
  return Promise.all(
    SESSIONS.map(async ({ cwd, pin }, index) => {
      const who = `session ${index + 1} (in ${cwd}${pin ? `, pinned to ${pin}` : ""})`;
      const identity = { id: crypto.randomUUID(), who, cwd, pin };
      if (pin) world.pins.set(identity.id, { who, accounts: new Set([pin]) });
      return new Session(world, await open(world, identity, "--session-id"), identity);
    }),
  );
}

function open({ box }: World, { id, cwd, pin }: Identity, flag: string): Promise<ClaudeTerminal> {
  const launcher = cwd === "project" ? pin && pinnedTo(pin) : { command: ["swap-guard", "launch", "--"] };
  return openClaude(box, { ...launcher, cwd, args: [flag, id] });
}

/** A script starts the client in the team's folder without the launcher, so on a personal account. */
export async function keepStraying(world: World): Promise<void> {
  await world.repeat(async () => {
    const argv = ["claude", "-p", promptIn("employer", "Summarise")];
    await world.box.run(argv, { cwd: "employer", timeoutMs: 120 * SECOND });
    await world.pause(10 * SECOND);
  });
}
