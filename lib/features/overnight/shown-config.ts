import { formatWindow } from "./calendar.ts";
import { NIGHT_KEYS, type NightConfig } from "./config.ts";

export type Shown = { key: string; value: unknown; description: string };

export function shownSettings(settings: NightConfig): Shown[] {
  const [start, end] = formatWindow(settings).split("–");
  const values: Record<string, unknown> = { ...settings, start, end };
  return Object.entries(NIGHT_KEYS).map(([name, { key, description }]) => ({ key, value: values[name], description }));
}

export function toToml(settings: Shown[]): string {
  const line = ({ key, value, description }: Shown): string =>
    `# ${description}\n${key.split(".")[1]} = ${JSON.stringify(value)}\n`;
  const sections = Map.groupBy(settings, ({ key }) => key.split(".")[0]);
  return [...sections].map(([name, keys]) => `[${name}]\n${keys.map(line).join("")}`).join("\n");
}
