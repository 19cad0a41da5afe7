import { shownPath } from "../../core/text.ts";
import { oldToolFiles, retireOldTool } from "../../features/overnight/retire.ts";
import { hasOldJobs } from "../../features/overnight/takeover.ts";
import { retirePythonCommand } from "./retire.ts";
import type { OldTool } from "./task.ts";

export const claudeOvernight: OldTool = {
  name: "claude-overnight",
  plan(ctx) {
    const files = oldToolFiles(ctx).map((path) => shownPath(ctx, path));
    const what = files.length > 0 ? `Take its queue, and retire ${files.join(", ")}` : "Take its queue";
    return [
      ...(files.length > 0 || hasOldJobs(ctx) ? [{ what, run: () => retireOldTool(ctx) }] : []),
      ...retirePythonCommand(ctx, "overnight", "overnight"),
    ];
  },
};
