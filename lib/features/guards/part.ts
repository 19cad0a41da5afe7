import { lstatSync } from "node:fs";
import { join } from "node:path";
import { readLabels } from "../../accounts/logins/labels.ts";
import policy from "../../assets/policies/ULTRACODE.md" with { type: "text" };
import { defaultProfile } from "../../clients/claude/profile.ts";
import { abbreviatePath } from "../../core/paths.ts";
import { settingState } from "../../core/settings.ts";
import type { Edit } from "../../services/installer/edits/kinds.ts";
import { saveChoice } from "../../services/installer/engine.ts";
import { choiceOf } from "../../services/installer/manifest.ts";
import type { Part } from "../../services/installer/part.ts";
import { describeRoutingGuard, ROUTING_GUARD } from "./settings.ts";

export const routingPart: Part = {
  name: "Model routing",
  edits(ctx, choices) {
    if (!choiceOf(ctx, "policy", choices)) return [];
    const { dir } = defaultProfile(ctx);
    // Counted from the home folder, so that it holds in whichever account's home the CLAUDE.md is read.
    const line = `@${abbreviatePath(join(dir, "ULTRACODE.md"), ctx.paths.home).replaceAll(" ", "\\ ")}`;
    // Other homes link to the default profile's file.
    const ownFiles = readLabels(ctx)
      .filter(({ account }) => account.adopted)
      .map(({ account }) => join(account.home, "CLAUDE.md"))
      .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isFile());
    return [
      { kind: "file", path: join(dir, "ULTRACODE.md"), content: policy, keepsUserVersion: true },
      ...[join(dir, "CLAUDE.md"), ...ownFiles].map((path): Edit => ({ kind: "line", path, line })),
    ];
  },
  async afterInstall(ctx, choices) {
    const hasPolicy = choiceOf(ctx, "policy");
    const { isSet, value } = settingState(ctx, ROUTING_GUARD);
    if (hasPolicy && !isSet) return [await saveChoice(ctx, ROUTING_GUARD, true), describeRoutingGuard(ctx)];
    if (choices.policy === false && value)
      return [await saveChoice(ctx, ROUTING_GUARD, undefined), describeRoutingGuard(ctx)];
    if (hasPolicy === undefined) return ["To send subagents to cheaper models, run: overkit install --policy"];
    return hasPolicy ? [describeRoutingGuard(ctx)] : [];
  },
};
