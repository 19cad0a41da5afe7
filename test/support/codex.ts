// Drivers for the real Codex.
import { join } from "node:path";
import { OpenAiService } from "./openai/service.ts";
import type { Turn } from "./openai/turn.ts";
import type { Sandbox } from "./sandbox.ts";
import { Terminal } from "./terminal.ts";

/** Starts the stand-in service, and points the sandbox's ~/.codex at it. No daemon starts unless a test starts one. */
export function setUpCodex(box: Sandbox): OpenAiService {
  const service = box.own(new OpenAiService());
  box.env.CODEX_CA_CERTIFICATE = box.env.NODE_EXTRA_CA_CERTS;
  box.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE = `${service.url}/oauth/token`;
  box.env.CODEX_REVOKE_TOKEN_URL_OVERRIDE = `${service.url}/oauth/revoke`;
  const config = `# The user's own comment
openai_base_url = "${service.url}/backend-api/codex"
chatgpt_base_url = "${service.url}/backend-api/"
check_for_update_on_startup = false

# Near a limit Codex offers a smaller model, in a dialog that opens after some turns and not others.
[notice]
hide_rate_limit_model_nudge = true

[analytics]
enabled = false

[features]
plugins = false
apps = false
daemon_auto_start = false

[projects."${box.project}"]
trust_level = "trusted"
`;
  box.write(".codex/config.toml", config);
  return service;
}

/** Stores a made-up login in a Codex home. */
export function logInToCodex(box: Sandbox, service: OpenAiService, name: string, home = ".codex"): void {
  const tokens = { ...service.account(name).tokens(), account_id: name };
  const login = { auth_mode: "chatgpt", OPENAI_API_KEY: null, tokens, last_refresh: new Date().toISOString() };
  box.writeJson(join(home, "auth.json"), login, 0o600);
}

/** The arguments with which `codex login` signs in to the stand-in, as `name`. */
export function signInAs(service: OpenAiService, name: string): string[] {
  service.browserAccount = service.account(name);
  return ["--device-auth", "--experimental_issuer", service.url];
}

/** The interactive client. */
export class CodexTerminal extends Terminal {
  constructor(
    box: Sandbox,
    private readonly service: OpenAiService,
    argv = ["codex"],
  ) {
    super(argv, box.launch(), { columns: 160, rows: 60 });
    box.own(this);
  }

  /** Answers Codex's question about new hooks as a user who trusts them would. */
  async trustHooks(): Promise<void> {
    const screen = await this.waitForScreen("Trust all and continue");
    await this.keepPressing(
      /(\d)\. Trust all/.exec(screen)?.[1] ?? "",
      () => /› \d\. Trust all/.test(this.screen()) || !this.asksForTrust(),
    );
    await this.keepPressing("\r", () => !this.asksForTrust());
  }

  /** Switches on the first hook of an event, under /hooks. */
  async switchOnHook(event: string): Promise<void> {
    await this.send("/hooks");
    await this.waitForScreen("enter details");
    while (!this.composer().includes(event)) {
      const selected = this.composer();
      await this.keepPressing("\x1b[B", () => this.composer() !== selected);
    }
    await this.keepPressing("\r", () => this.screen().includes("Turn hooks on or off"));
    await this.keepPressing(" ", () => this.screen().includes("[x]"));
  }

  async waitUntilIdle(): Promise<void> {
    await this.waitUntil(() => /gpt-/i.test(this.footer()) && !/to interrupt/.test(this.screen()), "an idle prompt");
  }

  /** Sends a line. As a paste it opens no menu of skills, and the Enter after it is not taken for part of it. */
  async send(line: string): Promise<void> {
    await this.waitUntilIdle();
    this.type(`\x1b[200~${line} \x1b[201~`);
    await this.waitUntil(() => this.composer().includes(line), `"${line}" in the composer`);
    await this.keepPressing("\r", () => !this.composer().includes(line));
  }

  /** Sends a prompt, waits for the end of its turn, and returns the first model request that carried it. */
  async ask(prompt: string): Promise<Turn> {
    const skip = this.service.turns.length;
    await this.send(prompt);
    const turn = await this.waitUntil(() => this.service.turns[skip], `a request for "${prompt}"`);
    await this.waitUntilIdle();
    return turn;
  }

  /** Takes back the last prompt, and clears it from the composer. */
  async rewind(): Promise<void> {
    await this.keepPressing("\x1b", () => this.screen().includes("Browsing transcript"));
    await this.keepPressing("\r", () => this.screen().includes("Conversation reverted"));
    await this.keepPressing("\x15", () => this.composer().includes("Ask Codex"));
  }

  async quit(): Promise<void> {
    await this.waitUntilIdle();
    await this.keepPressing("\x04", () => !this.isRunning);
  }

  private asksForTrust(): boolean {
    return this.screen().includes("Trust all and continue");
  }

  private composer(): string {
    return (
      this.screen()
        .split("\n")
        .findLast((row) => row.startsWith("›")) ?? ""
    );
  }

  private footer(): string {
    return this.screen().split("\n").slice(-3).join("\n");
  }

  // Codex drops keys that arrive while it changes views.
  private async keepPressing(key: string, isDone: () => boolean): Promise<void> {
    let pressedAt = -Infinity;
    await this.waitUntil(
      () => {
        if (isDone()) return true;
        if (performance.now() - pressedAt < 700) return false;
        pressedAt = performance.now();
        this.type(key);
        return false;
      },
      `the effect of ${JSON.stringify(key)}`,
    );
  }
}
