// bun scripts/settings-table.ts   renews the table at the end of docs/settings.md
import { join } from "node:path";
import { SETTINGS } from "../lib/app/settings/table.ts";
import { padEnd } from "../lib/core/text.ts";

export const SETTINGS_PAGE = join(import.meta.dir, "../docs/settings.md");

const SECTION = "## Every key\n\n";

export function withCurrentTable(page: string): string {
  const heading = ["Key", "Default", "Range", "Meaning"];
  const rows = SETTINGS.toSorted((one, other) => one.key.localeCompare(other.key, "en")).map((setting) => {
    const cells = [`\`${setting.key}\``, `\`${JSON.stringify(setting.default)}\``, setting.range, setting.description];
    return cells.map((cell) => cell.replaceAll("|", "\\|"));
  });
  // The columns are aligned as the formatter would align them.
  const widths = heading.map((_, index) => Math.max(...rows.map((row) => Bun.stringWidth(row[index] ?? ""))));
  const line = (row: string[]): string =>
    `| ${row.map((cell, index) => padEnd(cell, widths[index] ?? 0)).join(" | ")} |\n`;
  const rule = widths.map((width) => "-".repeat(width));
  return page.split(SECTION)[0] + SECTION + [heading, rule, ...rows].map(line).join("");
}

if (import.meta.main) await Bun.write(SETTINGS_PAGE, withCurrentTable(await Bun.file(SETTINGS_PAGE).text()));
