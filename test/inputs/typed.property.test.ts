// The parsers of what people type.

import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { checkAlias } from "../../lib/accounts/logins/registration.ts";
import { SETTINGS } from "../../lib/app/settings/table.ts";
import { readRemoteWords } from "../../lib/app/slash/fleet.ts";
import { queue } from "../../lib/app/slash/queue.ts";
import { swap } from "../../lib/app/slash/swap.ts";
import { lastingFlags, modelFlag } from "../../lib/clients/claude/flags.ts";
import { parseInvocation } from "../../lib/core/cli.ts";
import { parseInteger } from "../../lib/core/command.ts";
import { formatJson } from "../../lib/core/json.ts";
import { checkSetting } from "../../lib/core/settings.ts";
import { shellQuote } from "../../lib/core/text.ts";
import { DAY, dayOf } from "../../lib/core/time.ts";
import { splitWords } from "../../lib/core/typed-command.ts";
import { parseRequest } from "../../lib/features/handoff/save.ts";
import { THRESHOLDS } from "../../lib/features/handoff/thresholds.ts";
import { formatWindow, parseDay, parseTimeOfDay } from "../../lib/features/overnight/calendar.ts";
import { openJobs } from "../../lib/features/overnight/queue.ts";
import { parseDate } from "../../lib/features/spend/selection.ts";
import { checkHost } from "../../lib/os/ssh.ts";
import { boxWith } from "../features/swap/account-sandbox.ts";
import { Sandbox } from "../support/sandbox.ts";
import { anyText, orRefused } from "./arbitraries.ts";

const NOW = Date.UTC(2027, 0, 2, 12);
const word = fc.stringMatching(/^[g-k][\w$"'=-]{0,6}$/);
const args = {
  name: { type: "positional", required: true },
  other: { type: "positional", required: false },
  model: { type: "string", default: "opus" },
  force: { type: "boolean" },
} as const;
const command = { summary: "", examples: [], args, variadic: true, passthrough: true, run: async () => {} };

test("a command line gives back its words and flags, wherever the flags stand", async () => {
  const spelling = fc.constantFrom(
    (value) => [`--model=${value}`],
    (value) => ["--model", value],
  );
  const parts = [fc.array(word, { minLength: 1 }), word, spelling, fc.nat(), fc.array(anyText)] as const;
  const property = fc.property(...parts, async (words, model, spell, at, rest) => {
    const own = words.toSpliced(at % (words.length + 1), 0, ...spell(model), "--force");
    const expected = { args: { name: words[0], model, force: true }, words: words.slice(2), rest };
    expect(await parseInvocation(command, [...own, "--", ...rest])).toMatchObject(expected);
  });
  await fc.assert(property);
});

test("words that are not flags reach the command unchanged", async () => {
  const plain = anyText.filter((text) => !text.startsWith("-"));
  const property = fc.property(fc.array(plain, { minLength: 1, maxLength: 4 }), async (words) => {
    const { args: parsed, words: more } = parseInvocation(command, words);
    expect([parsed.name, parsed.other, ...more].slice(0, words.length)).toEqual(words);
  });
  await fc.assert(property);
});

test("any text is taken or refused with a message, as an argument, a name, a date or any setting", async () => {
  const property = fc.property(anyText, fc.constantFrom("", "-", "--", "--no-", "--model="), async (text, dashes) => {
    await orRefused(() => parseInvocation(command, ["x", dashes + text]));
    await orRefused(() => parseDate("--since", text, NOW));
    for (const setting of SETTINGS) await orRefused(() => checkSetting(setting, text));
    expect([undefined, Number(text)]).toContain(await orRefused(() => parseInteger("-n", text, { min: 0, max: 99 })));
    for (const check of [() => checkAlias(text, []), () => checkHost(text)]) {
      const name = (await orRefused(check)) ?? "refused";
      expect([shellQuote(name), name[0] === "-"]).toEqual([name, false]);
    }
  });
  await fc.assert(property, { numRuns: 300 });
});

test("a time of day reads the same in each spelling", async () => {
  const clock = new Intl.DateTimeFormat("en-US", { timeStyle: "short", timeZone: "UTC" });
  const property = fc.property(fc.nat(1439), (minutes) => {
    const twelveHour = clock.format(minutes * 60_000);
    const [plain = ""] = formatWindow({ start: minutes, end: 0 }).split("–");
    const spellings = [
      twelveHour,
      twelveHour.replace(/\s(.)M/, "$1.m."),
      plain,
      `${plain}:00`,
      plain.replace(":", "h"),
    ];
    expect(spellings.map(parseTimeOfDay)).toEqual(spellings.map(() => minutes));
  });
  await fc.assert(property);
});

test("a date or a weekday resolves only to a real day", async () => {
  const parts = [fc.integer({ min: 1999, max: 2026 }), fc.nat(13), fc.integer({ min: 26, max: 32 })] as const;
  const property = fc.property(...parts, (year, month, day) => {
    const iso = [year, month, day].map((part) => String(part).padStart(2, "0")).join("-");
    const exists = new Date(Date.UTC(year, month - 1, day)).toISOString().startsWith(iso);
    expect(parseDay(`${year}/${month}/${day}`, NOW)).toBe(exists ? iso : undefined);
    if (!exists) return void expect(() => parseDate("--since", iso, NOW)).toThrow("takes a date");
    const at = parseDate("--since", iso.replaceAll("-", ""), NOW) + DAY / 2;
    expect(dayOf(at)).toBe(iso);
    const later = new Date(at + (1 + (day % 6)) * DAY);
    expect(parseDay(later.toLocaleDateString("en-US", { weekday: "long" }), at)).toBe(dayOf(later.getTime()));
  });
  await fc.assert(property);
});

test("no spelling of a threshold is misread", async () => {
  const percent = fc
    .tuple(fc.integer({ min: 1, max: 100 }), fc.constantFrom("", "%"))
    .map(([n, unit]) => [n, n + unit]);
  const tokens = fc
    .tuple(fc.integer({ min: 1, max: 2000 }), fc.constantFrom("k", "K", "000"))
    .map(([n, unit]) => [n * 1000, n + unit]);
  const property = fc.property(fc.array(fc.oneof(percent, tokens)), fc.constantFrom(",", ", ", " "), (pairs, gap) => {
    const values = pairs.map(([value]) => value);
    for (const typed of [values, pairs.map(([, text]) => text).join(gap)])
      expect(checkSetting(THRESHOLDS, typed)).toEqual(values);
    for (const value of values.filter((one) => one > 100))
      expect(v.is(THRESHOLDS.schema, value.toLocaleString("en-US"))).toBe(false);
  });
  await fc.assert(property);
});

test("the words of /handoff and /swap remote keep the account, the folder and the goal as typed", async () => {
  const options = fc.shuffledSubarray(["now", "force", "plain"]);
  const property = fc.property(word, options, fc.nat(3), fc.array(word, { minLength: 1 }), (name, given, at, words) => {
    const typed = given.map((option) => option.toUpperCase()).toSpliced(at, 0, name);
    const [now, force, plain] = ["now", "force", "plain"].map((option) => given.includes(option));
    expect(parseRequest(typed)).toEqual({ target: name, now, force, plain });
    const rest = words.join(at ? " " : "\n  ");
    for (const text of [`${name} --dir "a b" ${rest}`, `Start ${name} ${rest} --dir='a b'`]) {
      expect(readRemoteWords(text, (one) => one === name)).toEqual({ verb: "start", host: name, dir: "a b", rest });
    }
  });
  await fc.assert(property);
});

test("/swap and /queue act only on the words that were typed", async () => {
  await using box = await boxWith({ alice: {}, bob: {} });
  const call = (text: string) => ({ text, words: splitWords(text), cwd: box.project });
  const stray = fc.oneof(
    word,
    fc.constantFrom("force", "SWITCH", "help", "artifacts", "guard", "__proto__", "--", "9", "*"),
  );
  const options = fc.shuffledSubarray(["--first", "--model=sonnet", "--after '3d'"]);
  const property = fc.property(
    fc.array(stray, { minLength: 1, maxLength: 3 }),
    options,
    word,
    async (words, given, first) => {
      await orRefused(() => swap(box.ctx, call([...words, first].join(" "))));
      const prompt = `${first} --first ${words.join("\n")}`;
      box.ctx.advance(1000);
      await queue(box.ctx, call([...given, prompt].join(" ")));
      const job = openJobs(box.ctx).find(({ createdAt }) => createdAt === box.ctx.now());
      expect([job?.prompt, [job?.isFirst, job?.model, job?.after].filter(Boolean).length]).toEqual([
        prompt,
        given.length,
      ]);
    },
  );
  await fc.assert(property, { numRuns: 40 });
  expect(box.switches()).toEqual([]);
});

test("a relaunch keeps only Claude Code's lasting flags, in any order", async () => {
  const lasting = [["--verbose"], ["--model", "opus"], ["--add-dir", "a", "b"], ["--effort=high"]];
  const groups = fc.shuffledSubarray([...lasting, ["--resume", "id"], ["-c"], ["--name=x"]]);
  const property = fc.property(word, groups, (prompt, chosen) => {
    const argv = [prompt, ...chosen.flat(), "--", "--model", "other"];
    expect(lastingFlags(argv)).toEqual(chosen.filter((group) => lasting.includes(group)).flat());
    expect(modelFlag(argv)).toBe(argv.includes("opus") ? "opus" : undefined);
  });
  await fc.assert(property);
});

test("a quoted word is read back unchanged by each shell and by a JSON parser", async () => {
  await using box = new Sandbox({ kit: false });
  const texts = (await fc.sample(anyText, 200)).filter((text) => !text.includes("\0"));
  for (const shell of ["sh", "bash", "zsh", "fish"]) {
    const printed = await box.succeed([shell, "-c", `printf '%s\\0' ${texts.map(shellQuote).join(" ")}`]);
    expect(printed.split("\0").slice(0, -1), shell).toEqual(texts);
  }
  expect(JSON.parse(formatJson(texts))).toEqual(texts);
});
