// Draws docs/picture.svg and docs/dashboard.svg from real terminals.
import { join } from "node:path";
import { openClaude } from "../../test/support/claude.ts";
import { removeSandboxes } from "../../test/support/sandbox.ts";
import { addCodex, addWork, dashboardSandbox } from "../../test/views/dashboard/sandbox.ts";
import { cellsOf } from "./cells.ts";
import { setStage } from "./stage.ts";
import { drawPanel } from "./svg.ts";
import { meetLimit } from "./tour.ts";

const SIZE = { columns: 110, rows: 60 };

try {
  const { box } = await setStage();
  const session = await meetLimit(await openClaude(box, SIZE));
  const title = "A Claude Code task that meets a weekly limit between two tool calls and finishes on another account";
  await Bun.write(join(import.meta.dir, "../../docs/picture.svg"), drawPanel(title, session, SIZE.columns));

  const busy = await dashboardSandbox(3);
  for (const name of ["primary", "side"]) addCodex(busy, name);
  addWork(busy);
  const dashboard = busy.terminal(["overkit", "watch"], { columns: 80, rows: 26 });
  await dashboard.waitForScreen("q quit");
  const picture = drawPanel("The dashboard, with five accounts and the work on them", cellsOf(dashboard), 80);
  await Bun.write(join(import.meta.dir, "../../docs/dashboard.svg"), picture);
} finally {
  await removeSandboxes();
}
