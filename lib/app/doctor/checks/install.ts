import { version } from "../../../../package.json";
import type { Context } from "../../../core/context.ts";
import { applyParts, type Finding, inspectParts } from "../../../services/installer/engine.ts";
import { isInstalled } from "../../../services/installer/manifest.ts";
import type { Diagnosis, Problem } from "../../../services/installer/problem.ts";
import { describePaths } from "../../../services/installer/report.ts";
import { PARTS } from "../../install/table.ts";

const DRIFTS: Partial<Record<Finding["state"], string>> = {
  missing: "missing",
  different: "changed or out of date",
  unwanted: "left over",
};

export default async function examineInstall(ctx: Context): Promise<Diagnosis> {
  const fix = "Run: overkit install";
  if (!isInstalled(ctx)) {
    return {
      problems: [{ problem: "overkit is not installed.", fix, offer: [...ctx.kitCommand("overkit"), "install"] }],
    };
  }
  const drifted = (await inspectParts(ctx, PARTS)).filter(({ state }) => DRIFTS[state]);
  const groups = Map.groupBy(drifted, ({ part, state }) => `${part}, ${DRIFTS[state]}`);
  const problems = [...groups].map(([label, group]): Problem => {
    const paths = describePaths([...new Set(group.map(({ path }) => path))]);
    return { problem: `${label}: ${paths}`, fix, repair: reinstall };
  });
  return { summary: `overkit ${version}, with every file in place`, problems };
}

/** A file that the user has changed is kept beside the new one. */
export async function reinstall(ctx: Context): Promise<void> {
  await applyParts(ctx, PARTS);
}
