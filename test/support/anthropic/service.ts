import type { Environment } from "../../../lib/core/context.ts";
import { waitFor } from "../wait.ts";
import { Account, type AccountOptions } from "./account.ts";
import { certificates } from "./certificates.ts";
import { apiError, limitHeaders, profileBody, rolesBody, tokenBody, usageBody } from "./payloads.ts";
import { costOf } from "./plans.ts";
import { startProxy } from "./proxy.ts";
import { FAILURES, modelResponse, type Reply, type Script, type TokenCounts } from "./reply.ts";
import { type LoggedRequest, preciseNow, type RequestKind, readRequest } from "./request.ts";
import { type Grant, Tokens } from "./tokens.ts";

export type Matcher = RequestKind | ((request: LoggedRequest) => boolean);

/** Responses kept back. The service has already acted on their requests: a held refresh token is spent. */
export type Hold = Disposable & { reached(): Promise<LoggedRequest>; release(): void };

/** Stands in for Anthropic's service on loopback. It forwards nothing. Tests change its fields at any time. */
export class AnthropicService implements Disposable {
  readonly authority = certificates().authority;
  readonly tokens = new Tokens();
  readonly accounts: Account[] = [];
  readonly log: LoggedRequest[] = [];
  /** Who signs in when the client opens the browser. With nobody, the page stays open. */
  browserAccount?: Account;
  script?: Script;
  /** Answers a request of any kind in place of the service, when it returns a response. */
  intercept?: (request: LoggedRequest) => Response | undefined | Promise<Response | undefined>;
  /** The token that a request counts as carrying, where that is not the one that the client sent. */
  tokenOf?: (request: LoggedRequest) => string | undefined;
  /** The counts in each reply, from which the client works out context use and cost. */
  tokenCounts: TokenCounts = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 };
  /** What each turn's reply uses, in percent of a Pro's 5-hour window. Default: what its tokens come to. */
  turnCost?: number;
  /** The least time that a model request takes to fail. The client behaves differently after an instant refusal. */
  refusalDelayMs = 800;
  readonly delaysMs: Partial<Record<RequestKind, number>> = {};

  // First windows all start together. Otherwise the account whose week resets first would depend on the machine's speed.
  private readonly openedAt = Date.now();
  private readonly holds = new Set<{ matcher: Matcher; released: Promise<void> }>();
  private readonly signInCodes = new Map<string, Account>();
  private readonly server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    tls: { cert: certificates().cert, key: certificates().key },
    idleTimeout: 0,
    fetch: (request) => this.handle(request),
  });
  private readonly proxy = startProxy(Number(this.server.port));

  /** The addresses, other than the service's, that programs tried to reach. */
  get refused(): string[] {
    return this.proxy.refused;
  }

  addAccount(name: string, options: AccountOptions = {}): Account {
    const account = new Account(name, options, this.openedAt);
    this.accounts.push(account);
    return account;
  }

  /** Sends all but loopback traffic here. A client must also trust `authority`. */
  proxyEnvironment(): Environment {
    const proxy = `http://127.0.0.1:${this.proxy.port}`;
    const variables = { HTTPS_PROXY: proxy, HTTP_PROXY: proxy, NO_PROXY: "localhost,127.0.0.1,::1" };
    const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
    return { ...variables, ...Object.fromEntries(lowerCase) };
  }

  requests(matcher: Matcher): LoggedRequest[] {
    return this.log.filter((request) => matches(matcher, request));
  }

  /** The first matching request to arrive, not counting the first `skip` entries of the log. */
  waitForRequest(matcher: Matcher, skip = 0): Promise<LoggedRequest> {
    const summary = (): string =>
      this.log.map((r) => `${r.kind} ${r.url.pathname} ${r.account} ${r.status}`).join("\n");
    return waitFor(
      () => this.log.slice(skip).find((request) => matches(matcher, request)),
      () => `a request like ${matcher}. So far:\n${summary()}`,
    );
  }

  hold(matcher: Matcher): Hold {
    const { promise: released, resolve } = Promise.withResolvers<void>();
    const hold = { matcher, released };
    const skip = this.log.length;
    const release = (): void => {
      this.holds.delete(hold);
      resolve();
    };
    this.holds.add(hold);
    return { reached: () => this.waitForRequest(matcher, skip), release, [Symbol.dispose]: release };
  }

  [Symbol.dispose](): void {
    this.proxy[Symbol.dispose]();
    void this.server.stop(true);
  }

  private async handle(incoming: Request): Promise<Response> {
    const request = await readRequest(incoming);
    request.token = this.tokenOf?.(request) ?? request.token;
    request.account = this.tokens.grantOf(request.token)?.account.name;
    this.log.push(request);
    const response = (await this.intercept?.(request)) ?? (await this.answer(request));
    const isRefusal = request.model !== "" && !response.ok;
    const delay = Math.max(this.delaysMs[request.kind] ?? 0, isRefusal ? this.refusalDelayMs : 0);
    if (delay) await Bun.sleep(delay);
    for (const hold of this.holds) if (matches(hold.matcher, request)) await hold.released;
    request.status = response.status;
    request.answeredAt = preciseNow();
    return response;
  }

  private async answer(request: LoggedRequest): Promise<Response> {
    const grant = this.tokens.grantOf(request.token);
    const path = request.url.pathname;
    if (path.endsWith("/oauth/authorize")) return this.authorize(request.url.searchParams);
    if (request.kind === "signIn") return tokenResponse(this.exchangeCode(request));
    if (request.kind === "refresh") return tokenResponse(this.tokens.refresh(request.token ?? ""));
    if (request.kind === "revoke") {
      if (grant) grant.isRevoked = true;
      return Response.json({});
    }
    if (path.endsWith("/hello")) return Response.json({});
    if (request.kind === "other" && !path.endsWith("/roles")) return apiError(404, "not_found_error", "Not found");
    if (!grant || grant.accessToken !== request.token || !this.tokens.works(request.token)) {
      return apiError(401, "authentication_error", "Invalid authentication credentials");
    }
    if (request.kind === "turn" || request.kind === "aside") return await this.answerModel(request, grant.account);
    if (!grant.scopes.includes("user:profile")) return apiError(403, "permission_error", "Needs scope user:profile");
    if (request.kind === "profile") return Response.json(profileBody(grant.account));
    if (request.kind !== "usage") return Response.json(rolesBody(grant.account));
    return grant.account.usageThrottled ? FAILURES.slowdown() : Response.json(usageBody(grant.account));
  }

  private async answerModel(request: LoggedRequest, account: Account): Promise<Response> {
    if (account.failure) return FAILURES[account.failure]();
    const isMetered = !request.headers.has("x-api-key");
    const exhausted = isMetered ? account.exhaustedLimit(request.model) : undefined;
    if (exhausted && !account.hasCredits) return withHeaders(FAILURES.slowdown(), limitHeaders(account, exhausted));
    if (isMetered && !exhausted && request.kind === "turn") {
      account.spend(request.model, this.turnCost ?? costOf(this.tokenCounts));
    }
    // The headers are made first, so that a limit which the script sets comes without warning.
    const headers = isMetered ? limitHeaders(account, exhausted) : {};
    const scripted = request.kind === "turn" ? await this.script?.(request) : '{"title":"A conversation"}';
    const reply: Reply = typeof scripted === "string" ? { text: scripted } : (scripted ?? {});
    if (reply.failure) return FAILURES[reply.failure]();
    return withHeaders(modelResponse(request, reply, { ...this.tokenCounts, ...reply.tokens }), headers);
  }

  private authorize(query: URLSearchParams): Response {
    if (!this.browserAccount) return new Response("Sign in");
    const code = crypto.randomUUID();
    this.signInCodes.set(code, this.browserAccount);
    const answer = new URLSearchParams({ code, state: query.get("state") ?? "" });
    return Response.redirect(`${query.get("redirect_uri")}?${answer}`);
  }

  private exchangeCode(request: LoggedRequest): Grant | undefined {
    const { code = "", expires_in: isLongLived } = request.body;
    const account = this.signInCodes.get(code);
    if (!account) return undefined;
    this.signInCodes.delete(code);
    request.account = account.name;
    return isLongLived ? this.tokens.grantOf(this.tokens.setupToken(account)) : this.tokens.signIn(account);
  }
}

function matches(matcher: Matcher, request: LoggedRequest): boolean {
  return typeof matcher === "string" ? request.kind === matcher : matcher(request);
}

function tokenResponse(grant: Grant | undefined): Response {
  return grant ? Response.json(tokenBody(grant)) : Response.json({ error: "invalid_grant" }, { status: 400 });
}

function withHeaders(response: Response, headers: Record<string, string>): Response {
  for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
  return response;
}
