// What each key asks for. Pure.
import type { Action } from "./action.ts";
import type { Frame, Position } from "./frame.ts";
import type { Scene } from "./scene.ts";

export type Intent = { move: Partial<Position> } | { action: Action } | "refresh" | "quit";

const PAGE = { cards: 3, rows: 10 };

export function intentOf(key: string, scene: Scene, { blocks, selected, density }: Frame): Intent | undefined {
  const index = selected ? blocks.indexOf(selected) : 0;
  const to = (wanted: number): Intent => ({
    move: { selected: blocks[Math.max(0, Math.min(blocks.length - 1, wanted))]?.key },
  });
  const toSection = (step: number): Intent => {
    const titles = [...new Set(blocks.map(({ section }) => section))];
    const title = titles.at((titles.indexOf(selected?.section ?? "") + step) % titles.length);
    return to(blocks.findIndex(({ section }) => section === title));
  };
  const run = (action: Action | undefined): Intent | undefined => action && { action };
  switch (key) {
    case "up":
    case "k":
      return to(index - 1);
    case "down":
    case "j":
      return to(index + 1);
    case "pageup":
      return to(index - PAGE[density]);
    case "pagedown":
      return to(index + PAGE[density]);
    case "home":
    case "g":
      return to(0);
    case "end":
    case "shift+g":
      return to(blocks.length);
    case "tab":
      return toSection(1);
    case "shift+tab":
      return toSection(-1);
    case "v":
      return { move: { density: density === "cards" ? "rows" : "cards" } };
    case "return":
    case "enter":
    case "s":
      return run(selected?.entry?.use);
    case "d":
      return run(selected?.entry?.disable);
    case "a":
      return run(scene.autoSwap.toggle);
    case "r":
      return "refresh";
    case "q":
    case "escape":
    case "ctrl+c":
    case "ctrl+d":
      return "quit";
    default:
      return undefined;
  }
}
