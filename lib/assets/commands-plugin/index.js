// Claude Code loads one module for each plugin, so this one gathers the others.
import { registerBoundary } from "./boundary.js";
import { registerLoopGuard } from "./loop-guard.js";
import { registerReadings } from "./readings.js";
import { register as registerCommands } from "./register.js";

export function register(on) {
  registerCommands(on);
  registerReadings(on);
  registerLoopGuard(on);
  // This is last, and so innermost: a request that is resent is checked again.
  registerBoundary(on);
}
