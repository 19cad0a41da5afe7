import { expect, test } from "bun:test";
import { pickLogins } from "../../../lib/app/migrate/claude-swap-store.ts";
import { type Login, parseLogin } from "../../../lib/clients/claude/login.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";

test("a saved token that was dated while the clock was ahead does not replace the live one", () => {
  const now = Date.now();
  const login = (refreshToken: string, left: number) =>
    parseLogin({ claudeAiOauth: { accessToken: "access", refreshToken, expiresAt: now + left } }) as Login;
  const names = { email: "ann@example.com", uuid: "ann", organizationUuid: "", organizationName: "" };
  const slots = [{ ...names, number: 1, login: login("spent", 400 * DAY) }];
  const live = { login: login("live", HOUR), identity: { accountUuid: "ann", emailAddress: names.email } };
  const { picks } = pickLogins({ slots, unclaimed: [], runs: [], secrets: new Map() }, live, now);
  expect(picks[0]?.login).toBe(live.login);
});
