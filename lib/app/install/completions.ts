// The shells' side of completion. The init files load these, and they start no program until Tab is pressed.
import { join } from "node:path";
import fish from "../../assets/shell/completions.fish" with { type: "text" };
import sh from "../../assets/shell/completions.sh" with { type: "text" };
import type { Part } from "../../services/installer/part.ts";

export const completionsPart: Part = {
  name: "Completions",
  edits: ({ paths }) =>
    Object.entries({ sh, fish }).map(([extension, content]) => ({
      kind: "file",
      path: join(paths.program, "shell", `completions.${extension}`),
      content,
    })),
};
