import { defaultProfile } from "../../clients/claude/profile.ts";
import { userSettingsPath, whyIgnored } from "../../clients/claude/user-settings.ts";
import { installedExecutable } from "../../core/paths.ts";
import { shellQuote } from "../../core/text.ts";
import type { Part } from "../../services/installer/part.ts";
import { RENDER_PREFIX } from "../../views/statusline/settings.ts";

// The client otherwise redraws only after a reply, and a switch made in another terminal would go unseen.
const REFRESH_SECONDS = 5;

export const statuslinePart: Part = {
  name: "Statusline",
  edits: (ctx, { replaceStatusline }) => [
    {
      kind: "jsonKey",
      path: userSettingsPath(defaultProfile(ctx)),
      keys: ["statusLine"],
      value: {
        type: "command",
        // Unlike a hook's, this command always goes through a shell.
        command: `${RENDER_PREFIX} ${shellQuote(installedExecutable(ctx.paths, "statusline"))}`,
        refreshInterval: REFRESH_SECONDS,
      },
      signature: "command",
      ifTaken: replaceStatusline
        ? undefined
        : "Kept your statusline. To show overkit's until you uninstall, run: overkit install --statusline",
    },
  ],
  afterInstall(ctx) {
    const problem = whyIgnored(defaultProfile(ctx));
    return problem ? [`${problem} Take out any comment or trailing comma.`] : [];
  },
};
