import { certificates } from "../anthropic/certificates.ts";
import { accountNameIn, OpenAiAccount } from "./account.ts";
import { type Reply, readTurn, respond, type Turn } from "./turn.ts";

const LIMIT_REACHED = { type: "usage_limit_reached", message: "The usage limit has been reached", plan_type: "plus" };

/** A stand-in for OpenAI's service, on loopback. It forwards nothing. */
export class OpenAiService implements AsyncDisposable {
  /** The model requests so far, without those that only ask for a thread's title. */
  readonly turns: Turn[] = [];
  /** The path of every request. */
  readonly paths: string[] = [];
  script: (turn: Turn) => Reply | undefined = () => undefined;
  /** Who the user is when Codex asks them to sign in. */
  browserAccount?: OpenAiAccount;
  private readonly accounts = new Map<string, OpenAiAccount>();
  private readonly server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    // Codex refuses a ChatGPT login over plain HTTP.
    tls: { cert: certificates().cert, key: certificates().key },
    fetch: (request) => this.route(request),
  });
  readonly url = this.server.url.origin;

  account(name: string): OpenAiAccount {
    const account = this.accounts.get(name) ?? new OpenAiAccount(name);
    this.accounts.set(name, account);
    return account;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    void this.server.stop(true);
  }

  private async route(request: Request): Promise<Response> {
    const path = new URL(request.url).pathname;
    this.paths.push(path);
    if (path.endsWith("/deviceauth/usercode")) {
      return Response.json({ device_auth_id: "device", user_code: "MADE-UP", interval: "1" });
    }
    if (path.endsWith("/deviceauth/token")) {
      if (!this.browserAccount) return new Response(null, { status: 400 });
      return Response.json({ authorization_code: "code", code_challenge: "challenge", code_verifier: "verifier" });
    }
    if (path === "/oauth/token") return this.issueTokens(await request.text());
    if (path === "/oauth/revoke") return Response.json({});

    const account = this.accounts.get(accountNameIn(request.headers.get("authorization") ?? "") ?? "");
    if (!account || account.isRevoked) return new Response(null, { status: 401 });
    if (path.endsWith("/accounts/check")) return Response.json(account.workspaces());
    if (path.endsWith("/wham/usage")) return Response.json(account.usage());
    if (path.endsWith("/wham/rate-limit-reset-credits")) return Response.json(account.resetCredits());
    if (!path.endsWith("/codex/responses")) return new Response(null, { status: 404 });
    // Codex tries a WebSocket first, and on this status falls back at once.
    if (request.method !== "POST") return new Response(null, { status: 426 });
    const body = JSON.parse(Bun.zstdDecompressSync(await request.bytes()).toString());
    return await this.answer(readTurn(body, account.name), account);
  }

  private issueTokens(body: string): Response {
    const renewed = /"refresh_token":"([^."]*)/.exec(body)?.[1];
    const account = renewed ? this.accounts.get(renewed) : this.browserAccount;
    if (account && !account.isRevoked) return Response.json(account.tokens());
    return Response.json({ error: { code: "refresh_token_invalidated" } }, { status: 401 });
  }

  private answer(turn: Turn, account: OpenAiAccount): Response | Promise<Response> {
    if (JSON.stringify(turn.schema ?? "").includes('"title"')) return respond(turn, '{"title":"A thread"}', {});
    this.turns.push(turn);
    const reply = account.isCapped ? { status: 429, error: LIMIT_REACHED } : this.script(turn);
    return respond(turn, reply ?? `Reply from ${account.name}.`, account.limitHeaders());
  }
}
