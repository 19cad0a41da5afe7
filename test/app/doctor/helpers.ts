import { expect } from "bun:test";
import { checkUp, problemsIn } from "../../../lib/app/doctor/checkup.ts";
import { CHECKS } from "../../../lib/app/doctor/table.ts";
import { contextIn } from "../../support/context.ts";
import { type RunOptions, Sandbox, type SandboxOptions } from "../../support/sandbox.ts";
import { register } from "../commands/cswap/setup.ts";
import { install, overkit } from "../install/helpers.ts";

/** An install with two accounts and a scheduler, on a machine without Codex. */
export async function healthyMachine(options: SandboxOptions = {}) {
  const box = new Sandbox({ env: { OVERKIT_SCHEDULER: "cron" }, ...options });
  box.tools.remove("codex");
  await register(box, "work", "personal");
  await install(box);
  return box;
}

type Problem = { problem: string; fix: string; repairable: boolean };

export async function doctor(box: Sandbox, args: string[] = [], options?: RunOptions) {
  const { code, stdout, stderr } = await overkit(box, ["doctor", "--json", ...args], options);
  const report = JSON.parse(stdout);
  const problems: Problem[] = report.checks.flatMap((check: { problems: Problem[] }) => check.problems);
  expect(code, stderr).toBe(problems.length > 0 ? 1 : 0);
  return { ...report, problems, text: stdout };
}

/** The problems that one check finds, without the cost of the others. */
export async function examined(box: Sandbox, check: string, env = {}): Promise<Problem[]> {
  const { results } = await checkUp(
    contextIn(box, { env }),
    CHECKS.filter(({ name }) => name === check),
  );
  return problemsIn(results).map(({ problem, fix, repair }) => ({ problem, fix, repairable: Boolean(repair) }));
}

/** The one problem that fits. */
export function named(problems: Problem[], pattern: RegExp) {
  const matches = problems.filter(({ problem }) => pattern.test(problem));
  expect(matches, `${pattern} among ${JSON.stringify(problems, null, 1)}`).toHaveLength(1);
  return matches[0] as Problem;
}

/** The command that a fix ends with. */
export const commandOf = ({ fix }: Problem) => fix.replace(/^.*: /, "").replaceAll("'~/", "~/'");

/** Runs it, as pasted into a shell. */
export const followAdvice = (box: Sandbox, problem: Problem) => box.succeed(["bash", "-c", commandOf(problem)]);
