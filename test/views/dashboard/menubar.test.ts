import { expect, test } from "bun:test";
import { renderMenu } from "../../../lib/views/dashboard/xbar.ts";
import { accountIn } from "../../support/logins.ts";
import { addCodex, addWork, dashboardSandbox } from "./sandbox.ts";

const XBAR_PARAMETERS = /^(emojize|ansi|trim|font|size|bash|param\d|terminal|refresh)$/;

// As both programs read a line: the text ends at the first bar.
function itemsOf(menu: string): { text: string; parameters: Record<string, string> }[] {
  return menu
    .trimEnd()
    .split("\n")
    .map((line) => {
      const [text, ...rest] = line.split("|");
      const pairs = [...rest.join("|").matchAll(/(\w+)=(?:"([^"]*)"|(\S*))/g)];
      return {
        text: text.trimEnd(),
        parameters: Object.fromEntries(pairs.map((pair) => [pair[1], pair[2] ?? pair[3]])),
      };
    });
}

function commandAfter(menu: string, account: string, label: string): string[] {
  const items = itemsOf(menu);
  const from = items.findIndex(({ text }) => text.includes(account));
  const { bash, param1, param2, param3 } = items.slice(from).find(({ text }) => text === label)?.parameters ?? {};
  return [bash, param1, param2, param3];
}

test("the menu shows the whole dashboard as literal text", async () => {
  await using box = await dashboardSandbox(2);
  addCodex(box, "primary");
  addWork(box, "--x|bash=/bin/echo\n---\\n:y:");
  const menu = await box.succeed(["cswap", "menubar", "--cached"]);
  const items = itemsOf(menu);
  const texts = items.map(({ text }) => text);
  expect(texts.slice(0, 3)).toEqual(["work 86% · 64%", "---", "Claude"]);
  expect(texts.join("\n")).toMatch(/2 personal .*29% ↻ 3d.*[▁-█]·+ +58% by reset[\s\S]*Codex[\s\S]*primary/);
  expect(texts.join("\n")).toMatch(
    /Sessions: 1 busy\n--‐-x∣bash.*\nSubagents: 1 done\n.*\nNight queue.*\n.*\nFleet: 1 up/,
  );
  expect(menu).not.toContain("\\");
  for (const { text, parameters } of items.filter(({ text }) => !/^-+$/.test(text))) {
    expect(parameters).toMatchObject({ emojize: "false", ansi: "false" });
    for (const name of Object.keys(parameters)) expect(name).toMatch(XBAR_PARAMETERS);
    expect("bash" in parameters).toBe(/^(--Switch|--Disable|Turn auto-swap on)$/.test(text));
  }
  expect(await box.succeed(["cswap", "--menubar", "--cached"], { env: { SWIFTBAR: "1" } })).toContain(
    "symbolize=false",
  );
});

test("a click on an old menu never does something other than its label", async () => {
  await using box = await dashboardSandbox(3);
  const menu = await box.succeed(["cswap", "menubar", "--cached"]);
  await box.succeed(["cswap", "move", "personal", "3"]);
  await box.succeed(commandAfter(menu, "2 personal", "--Switch"));
  expect(accountIn(box)).toBe("personal");

  const turnOn = commandAfter(menu, "Auto-swap", "Turn auto-swap on");
  await box.succeed(turnOn);
  expect(await box.run(turnOn)).toMatchObject({ code: 1, stderr: expect.stringContaining("out of date") });
  expect(await box.succeed(["cswap", "menubar", "--cached"])).toContain("Auto-swap: on at");
});

test("a program whose path a shell could misread gets no click", () => {
  const menuFor = (program: string) => renderMenu("title", [[{ text: "Switch", command: [program] }]], false);
  expect(menuFor("/Users/Zoë B/cswap")).toContain('bash="/Users/Zoë B/cswap"');
  expect(menuFor('/Users/$(x)"/cswap')).not.toContain("bash=");
});
