import { expect, test } from "bun:test";
import { HOOKS } from "../../lib/app/install/hooks.ts";
import { recentFailures } from "../../lib/core/failures.ts";
import { EXECUTABLES } from "../../lib/core/paths.ts";
import { CODEX_HOOKS } from "../../lib/features/handoff/codex/hooks.ts";
import { contextIn } from "../support/context.ts";
import { dashboardSandbox } from "../views/dashboard/sandbox.ts";

const PLANTED = {
  "bunfig.toml": 'preload = ["./preload.js"]',
  "preload.js": 'console.log("taken")',
  ".env": "OVERKIT_HOME=/nonexistent",
  ".env.local": "BUN_OPTIONS=--preload=./preload.js",
  ".env.development": "CLAUDE_CONFIG_DIR=/nonexistent",
  "package.json": '{"type":"commonjs","imports":{"#x":"./preload.js"}}',
  "tsconfig.json": '{"compilerOptions":{"paths":{"*":["./preload.js"]}}}',
  "node_modules/keytar/index.js": 'console.log("taken")',
  [`node_modules/keytar/prebuilds/${process.platform}-${process.arch}/keytar.node`]: "",
  [`prebuilds/${process.platform}-${process.arch}/keytar.node`]: "",
  "build/Release/keytar.node": "",
  "libsecret-1.so.0": "",
};

test.if(process.platform === "linux")("no hook or executable opens a project's code or config", async () => {
  await using box = await dashboardSandbox(1);
  for (const [name, content] of Object.entries(PLANTED)) box.write(`project/${name}`, content);
  const session = { session_id: "s1", cwd: box.project, transcript_path: box.write("transcript.jsonl", "") };
  const fed = (hook_event_name: string) => `echo '${JSON.stringify({ ...session, hook_event_name })}' |`;
  const script = [
    ...HOOKS.map(({ executable, name, event }) => `${fed(event)} ${executable} hook ${name}`),
    ...Object.keys(CODEX_HOOKS).map((event) => `${fed(event)} ctx-watch codex`),
    ...EXECUTABLES.map((name) => `${name} --version`),
    `${fed("Status")} statusline`,
    "swap-guard spend",
    // This loads overkit's one native addon, and then finds no keyring.
    "! swap-guard token add work",
  ];
  const trace = box.path("../trace");
  const strace = ["strace", "-f", "--seccomp-bpf", "-o", trace, "-e", "trace=/^open"];
  const { code, stdout, stderr } = await box.run([...strace, "sh", "-ec", script.join("\n")]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("The Secret Service cannot be used")]);
  expect(stdout).toContain("👤");
  const opened = [...box.read(trace).matchAll(/"([^"]*)"/g)].map(([, path = ""]) =>
    path.replace(`${box.project}/`, ""),
  );
  expect(opened.some((path) => path.endsWith(".node"))).toBe(true);
  expect(opened.filter((path) => path.replace(/^\.\//, "") in PLANTED)).toEqual([]);
  expect(recentFailures(contextIn(box), 0).filter(({ where }) => where.includes("hook"))).toEqual([]);
});
