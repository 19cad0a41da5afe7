import { expect, test } from "bun:test";
import { obstacleOf } from "../../../lib/accounts/routing/choose.ts";
import { renderBoard } from "../../../lib/accounts/usage/cards.ts";
import type { Metered } from "../../../lib/accounts/usage/record.ts";
import { withColour, withoutColour } from "../../../lib/core/text.ts";
import { DAY, HOUR } from "../../../lib/core/time.ts";
import { metered, NOW } from "../../support/metered.ts";

const draw = (accounts: Metered[], view = {}) =>
  renderBoard(accounts, { now: NOW, columns: 100, paint: withoutColour, liveId: "id-1", ...view });

const withLogin = (login: object) => metered(2, { login: { presence: "present", ...login } });

function busy() {
  const login = { presence: "present" as const, endsAt: NOW + 24 * DAY, subscription: "max", tier: "default_max_20x" };
  const one = metered(1, { alias: "work", login, fiveHour: 71, week: 85, fable: 12, weekResetsIn: 58 * HOUR });
  one.usage.extra = { enabled: true, used: 12.5, limit: 50, currency: "USD" };
  return one;
}

test("an account shows every limit with its reset, the forecast and the days of login left", () => {
  expect(draw([busy()], { columns: 80 }).split("\n")).toEqual([
    "● 1 work  live  user1@example.com · Ultra · login 24d left",
    "    5h     ███████░░░  71%  resets 09:00 (in 1h 0m)",
    "    week   █████████░  85%  resets Jan 4 18:00 (in 2d 10h)  runs out Jan 3 03:24",
    "    Fable  █░░░░░░░░░  12%  resets Jan 4 18:00 (in 2d 10h)",
    "    extra  ███░░░░░░░  25%  $12.50 of $50.00",
  ]);
});

test.each([30, 40, 50, 60, 79, 120])("in %d columns nothing overflows, and figures and advice survive", (columns) => {
  const wide = metered(3, { email: "とても長い名前のひと@example.com", organizationName: "組織".repeat(30), week: 5 });
  const board = draw([busy(), withLogin({ endsAt: NOW - DAY }), wide], { columns, paint: withColour });
  for (const line of board.split("\n")) expect(Bun.stringWidth(line)).toBeLessThanOrEqual(columns);
  expect(Bun.stripANSI(board).replace(/\s+/g, " ")).toMatch(/71%.*85%.*12%.*swap-guard login 2/);
});

test("the card shows when a login ends", () => {
  expect(draw([withLogin({ endsAt: NOW + 2 * DAY })])).toContain("login ends in 2d 0h · run: swap-guard login 2");
  expect(draw([withLogin({ endsAt: NOW - HOUR })])).toContain("login expired on Jan 2");
  expect(draw([withLogin({})])).toContain("login end unknown");
});

test("an access token that lapsed overnight is no reason to sign in or to pass the account over", () => {
  const idle = withLogin({ accessExpiresAt: NOW - 7 * HOUR, endsAt: NOW + 25 * DAY });
  expect(draw([idle])).not.toContain("⚠");
  expect(obstacleOf(idle, { now: NOW })).toBeUndefined();
});

test("old or missing figures are not shown as current", () => {
  expect(draw([busy()], { now: NOW + 40 * 60_000 })).toContain("as of 40m ago");
  expect(draw([metered(2)])).toEndWith("\n    usage unknown");
});

test("names from the server cannot steer the terminal", () => {
  const board = draw([metered(2, { email: "a\x1b[2J@example.com", organizationName: "Org\x1b]0;x\x07\nTwo" })]);
  expect(board).not.toContain("\x1b");
  expect(board.split("\n")).toHaveLength(2);
});
