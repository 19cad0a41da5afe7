export { status as default } from "../swap-guard/handoff.ts";
