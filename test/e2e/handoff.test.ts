import { expect, test } from "bun:test";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { COMMANDS_PLUGIN } from "../../lib/app/install/claude.ts";
import { defaultProfile } from "../../lib/clients/claude/profile.ts";
import { readContextTokens, sessionTranscripts } from "../../lib/clients/claude/transcript-files.ts";
import { seat } from "../app/commands/cswap/setup.ts";
import { clear, handOff, installedBox, packageText, scratchpadOf, writing } from "../features/handoff/helpers.ts";
import { askOnce, openClaude } from "../support/claude.ts";
import { contextIn } from "../support/context.ts";
import { limitMidTask } from "../support/task.ts";
import { waitFor } from "../support/wait.ts";

const ARTIFACT_ID = "12345678-1234-4234-8234-123456789abc";

// The client writes to the transcript a moment after it has drawn the screen.
const written = (box, holds: (path: string) => boolean) =>
  waitFor(() => sessionTranscripts([defaultProfile(contextIn(box))]).some(holds));

test("with no statusline, an offer reaches the model each time a threshold is crossed", async () => {
  await using box = await installedBox();
  box.mergeJson(".claude/settings.json", { statusLine: undefined });
  const claude = await openClaude(box);
  const offers: (string | undefined)[] = [];
  const fillTo = async (percent: number) => {
    box.service.tokenCounts = { input: 0, output: 10, cacheRead: percent * 10_000, cacheWrite: 0 };
    const request = await claude.ask(`step ${offers.length}.`);
    offers.push(/Context watch: .*? is (\d+)% full/.exec(request.prompt)?.[1]);
    await written(box, (path) => readContextTokens(path)?.tokens === percent * 10_000);
    return request;
  };
  for (const percent of [59, 60, 74, 75, 84, 86, 88, 88]) await fillTo(percent);
  expect(offers.map((offer) => offer ?? "-").join(" ")).toBe("- - 60 - 75 - 86 -");
  expect(claude.history()).toContain("The context is 86% full (860k tokens)");

  await claude.submit("/compact");
  await claude.waitForScreen("Compacted");
  await written(box, (path) => readFileSync(path, "utf8").includes("compact_boundary"));
  expect((await fillTo(61)).text).toMatch(/Kept from before the compaction.*\nstep 0\./s);
  await fillTo(61);
  expect(offers.slice(-2)).toEqual([undefined, "61"]);
});

test("two open sessions each get their own package after /clear", async () => {
  await using box = await installedBox();
  const lines = Array.from({ length: 500 }, (_, index) => `${index}: it's \`$(date)\` {"a":"b"} ${"🙂".repeat(22)}`);
  expect([...lines.join("\n")].length).toBeGreaterThan(25_000);
  const [first, second] = await Promise.all([openClaude(box), openClaude(box)]);
  box.service.script = writing(packageText("the heron", lines.join("\n")));
  expect(await handOff(box, first, "/handoff")).toContain('Saved the handoff "the heron"');
  box.service.script = writing(packageText("the otter"));
  await handOff(box, second, "/handoff");

  await askOnce(box, "anything new?");
  expect(box.service.requests("turn").at(-1)?.text).not.toContain("Handoff from previous session");
  const { text } = await clear(box, first);
  expect(lines.filter((line) => !text.includes(line))).toEqual([]);
  expect(text).not.toContain("the otter");
  const other = await clear(box, second);
  expect(other.text).toContain("Finish the otter.");
  expect(other.text).not.toContain("the heron");
});

test("a handoff to another account carries the owner and source of a subagent's artifact", async () => {
  await using box = await installedBox();
  const page = "<title>Villa plan</title><p>Terrace 🌿</p>";
  let [scratchpad, slug] = ["", ARTIFACT_ID];
  box.service.intercept = ({ url }) =>
    url.pathname === "/api/frame/deploy/direct" ? Response.json({ slug, version: "1798873500-abcd" }) : undefined;
  box.service.script = writing(packageText("the villa"), (request) => {
    if (request.toolResults[0]) return undefined;
    if (request.prompt.includes("delegate it")) {
      scratchpad = scratchpadOf(request);
      return {
        tools: [{ name: "Agent", input: { description: "Plan", prompt: "publish the plan", model: "sonnet" } }],
      };
    }
    if (!request.prompt.includes("publish the plan")) return undefined;
    const files = { "style.css": box.write(`${scratchpad}/build/out.css`, "p {}") };
    const input = { file_path: box.write(`${scratchpad}/villa.html`, page), icon: "map", files };
    return { tools: [{ name: "Artifact", input }] };
  });
  const claude = await openClaude(box, { args: ["--allowedTools", "Artifact,Agent"] });
  await claude.submit("delegate it");
  await claude.waitForScreen('Agent "Plan" finished');
  // The parent then tries to watch the artifact, and its failure starts one more turn.
  await box.service.waitForRequest(({ prompt, status }) => prompt.includes("Not watching Artifact") && status === 200);
  await claude.waitUntilIdle();
  rmSync(scratchpad, { recursive: true });

  await handOff(box, claude, "/swap personal handoff");
  await claude.waitForScreen("Switched to personal");
  expect(box.service.requests("turn").filter(({ account }) => account !== "work")).toEqual([]);
  const { account, text } = await clear(box, claude);
  expect(account).toBe("personal");
  expect(text).toContain(`Villa plan: https://claude.ai/code/artifact/${ARTIFACT_ID}`);
  expect(text).toContain("Owner: work (work@example.com)\n");
  expect(text).toContain("give personal@example.com edit access");
  const saved = /Saved source: (.*)/.exec(text)?.[1] ?? "";
  expect(readFileSync(saved, "utf8")).toBe(page);

  await claude.submit("/swap artifacts VILLA");
  await claude.waitForScreen("Villa plan · work");
  await claude.submit("/compact");
  await claude.waitForScreen("Compacted");
  expect((await claude.ask("and now?")).text).toMatch(new RegExp(`with the goal: the villa\n.*${ARTIFACT_ID}`, "s"));

  slug = crypto.randomUUID();
  box.service.script = (request) => {
    if (!request.prompt.includes("do as the package says")) return undefined;
    const root = `${scratchpadOf(request)}/${basename(dirname(saved))}`;
    cpSync(dirname(saved), root, { recursive: true });
    const input = { file_path: `${root}/villa.html`, icon: "map", root, files: [{ path: "style.css" }] };
    return { tools: [{ name: "Artifact", input }] };
  };
  await claude.ask("do as the package says");
  await waitFor(async () =>
    /republished as \S+/.exec(await box.succeed(["swap-guard", "artifacts"]))?.[0].endsWith(slug),
  );
});

test("a capped session hands off with no model request", async () => {
  await using box = await installedBox();
  await box.succeed(["overkit", "config", "set", "swap.instant", "off"]);
  box.service.script = (request) => (request.account === "work" ? "The lexer is finished." : undefined);
  const claude = await openClaude(box);
  await claude.ask("write the lexer");
  await claude.submit(`now the parser. ${limitMidTask(box.service, seat(box, "work")).prompt}`);
  await claude.waitForScreen("Usage limit reached");
  await claude.waitUntilIdle();
  await written(box, (path) => readFileSync(path, "utf8").includes("rate_limit"));
  const requests = () => box.service.log.filter(({ url }) => url.pathname === "/v1/messages").length;
  const before = requests();

  await claude.submit("/handoff personal");
  await claude.waitForScreen("Switched to personal");
  expect(requests()).toBe(before);
  const { account, text } = await clear(box, claude);
  expect(account).toBe("personal");
  for (const part of ["This is a plain package", "> write the lexer", "> The lexer is finished.", "> now the parser"]) {
    expect(text).toContain(part);
  }
});

test("managing saved packages needs no model request", async () => {
  await using box = await installedBox();
  for (const path of Object.keys(COMMANDS_PLUGIN)) rmSync(box.path(".claude/skills", path));
  box.service.script = writing(packageText("the heron"));
  const claude = await openClaude(box);
  await handOff(box, claude, "/swap handoff");
  const turns = box.service.requests("turn").length;
  const answers = {
    status: 'Waiting: "the heron"',
    cancel: "Cancelled",
    history: /cancelled +the heron/,
    "restore 1": "Restored",
  };
  for (const [words, answer] of Object.entries(answers)) {
    await claude.waitUntilIdle();
    await claude.submit(`/handoff ${words}`);
    await claude.waitForScreen(answer);
  }
  expect(claude.screen()).toContain("blocked by hook");
  expect(box.service.requests("turn")).toHaveLength(turns);
  await claude.exit();
  expect((await (await openClaude(box)).ask("go on")).text).toContain("Finish the heron.");
});

test.each(["resend", "wake"])(
  "a handoff that meets a limit is written on the next account after the %s",
  async (route) => {
    await using box = await installedBox();
    if (route === "wake") for (const path of Object.keys(COMMANDS_PLUGIN)) rmSync(box.path(".claude/skills", path));
    const write = writing(packageText("the heron"));
    box.service.script = (request) =>
      request.toolResults[0] ? undefined : write({ ...request, prompt: request.text });
    const claude = await openClaude(box);
    // Any sooner, and the statusline's refresh could learn of it first.
    box.service.intercept = ({ prompt }) => void (prompt.includes("Their words") && seat(box, "work").cap());
    await claude.submit("/handoff");
    // A wake starts a new turn, in which the skill's permissions no longer hold.
    if (route === "wake") {
      await claude.waitForScreen(/handoff save.*Do you want to proceed/s);
      expect(await box.succeed(["swap-guard", "handoff", "history"])).not.toContain("the heron");
    }
    // A dialog that has only just opened ignores keys.
    const saved = await waitFor(() => {
      if (route === "wake") claude.press("enter");
      return box.service.requests("turn").find(({ toolResults }) => toolResults[0]);
    });
    expect(saved.account).toBe("personal");
    expect(saved.toolResults.at(-1)?.text).toContain('Saved the handoff "the heron"');
  },
);
