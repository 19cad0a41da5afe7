import { onSignals } from "../../lib/core/subprocess.ts";
import { removeSandboxes, type Sandbox } from "../../test/support/sandbox.ts";
import { NIGHT_JOB, setStage, USE_IT_UP } from "./stage.ts";
import { playTour } from "./tour.ts";

const WELCOME = `This shell is in a throwaway home. Its Claude Code and Codex are the real ones, and talk to
stand-ins on this machine. Each reply names the account that paid.

  overkit                       where things stand; also try: overkit plan
  claude                        say "${USE_IT_UP}" to meet a limit in mid-task; then try /swap
  overkit spawn review "Hello"  a subagent on another account
  exit                          ends the demo, and deletes the home

For a night job, which you can then merge with overkit queue review:

  overkit queue trust && overkit queue "${NIGHT_JOB}" --repo . && overkit queue run --force`;

async function openShell(box: Sandbox): Promise<void> {
  console.log(`\n${WELCOME}\n`);
  const startup = box.write("../demo.bashrc", ". ~/.bashrc\nPS1='demo \\w $ '\n");
  const shell = Bun.spawn(["bash", "--rcfile", startup, "-i"], {
    ...box.launch({ env: { TERM: process.env.TERM, COLORTERM: process.env.COLORTERM } }),
    stdio: ["inherit", "inherit", "inherit"],
  });
  box.own({ [Symbol.dispose]: () => shell.kill("SIGHUP") });
  await shell.exited;
}

using _endings = onSignals(["SIGINT", "SIGTERM", "SIGHUP"], () => removeSandboxes().finally(() => process.exit(130)));
try {
  console.error("Installing overkit in a throwaway home, with made-up accounts");
  const stage = await setStage();
  await (process.argv.includes("--shell") ? openShell(stage.box) : playTour(stage));
} finally {
  await removeSandboxes();
}
