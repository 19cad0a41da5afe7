// Claude Code loads one module for each plugin, so this one gathers the others.
import { registerLoopGuard } from "./loop-guard.js";
import { registerReadings } from "./readings.js";
import { register as registerCommands } from "./register.js";

export function register(on) {
  registerCommands(on);
  registerReadings(on);
  registerLoopGuard(on);
}
