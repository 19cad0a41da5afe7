// Everything that one machine can ask of another. To add a request, export `defineRequest({ name, … })` from a module,
// list it here under that name, and call `ask(ctx, host, request, input)`.
import type { Request } from "../../services/remote/protocol.ts";

// biome-ignore lint/suspicious/noExplicitAny: each request has an input and an output of its own
export const REQUESTS: Record<string, () => Promise<Request<any, any>>> = {
  status: async () => (await import("../../features/fleet/requests/status.ts")).STATUS,
  capped: async () => (await import("../../features/fleet/requests/swap.ts")).CAPPED,
  "plan-swap": async () => (await import("../../features/fleet/requests/swap.ts")).PLAN_SWAP,
  swap: async () => (await import("../../features/fleet/requests/swap.ts")).SWAP,
  start: async () => (await import("../../features/fleet/requests/start.ts")).START,
  sessions: async () => (await import("../../features/fleet/requests/sessions.ts")).SESSIONS,
  logs: async () => (await import("../../features/fleet/requests/sessions.ts")).LOGS,
  stop: async () => (await import("../../features/fleet/requests/sessions.ts")).STOP,
  "book-terminal": async () => (await import("../../features/fleet/requests/terminal.ts")).BOOK_TERMINAL,
  "overnight-add": async () => (await import("../../features/overnight/remote.ts")).ADD_JOB,
  "overnight-remove": async () => (await import("../../features/overnight/remote.ts")).REMOVE_JOB,
  "overnight-list": async () => (await import("../../features/overnight/remote.ts")).LIST_JOBS,
  "overnight-results": async () => (await import("../../features/overnight/remote.ts")).READ_RESULTS,
};
