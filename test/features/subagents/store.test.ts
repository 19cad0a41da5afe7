import { expect, test } from "bun:test";
import {
  agentsActiveSince,
  agentsLike,
  agentsOf,
  agentsWithWorker,
  insertAgent,
} from "../../../lib/features/subagents/store.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

const COMMON_FIELDS = {
  summary: "Review it",
  cwd: "/",
  model: "sonnet",
  grant: { mode: "manual", flags: [] },
  reach: { pools: [], only: [] },
  account: { id: "ann", number: 1, email: "ann@example.com" },
  servedBy: [],
  createdAt: 1,
};

test("each way of looking up subagents finds the right ones", () => {
  const ctx = contextIn(new Sandbox());
  const parent = { pid: 7, procStart: "1", sessionId: "first" };
  const agents = [
    { id: "ffff0000-1", name: "Review", updatedAt: 1, parent, worker: { id: 99 } },
    { id: "aaaa0000-2", name: "ÉTÉ", updatedAt: 9, parent: { ...parent, procStart: "2", sessionId: "other" } },
    { id: "bbbb0000-3", name: "review", updatedAt: 1, parent: { pid: 8, sessionId: "first" } },
  ].map((fields) => ({ ...COMMON_FIELDS, ...fields }));
  for (const agent of agents) insertAgent(ctx, agent);
  expect(agentsLike(ctx, "REVIEW")).toEqual([agents[0], agents[2]]);
  expect(agentsLike(ctx, "été")).toContainEqual(agents[1]);
  expect(agentsLike(ctx, "AAAA0000")).toEqual([agents[1]]);
  expect(agentsOf(ctx, parent)).toEqual([agents[0], agents[2]]);
  expect(agentsWithWorker(ctx)).toEqual([agents[0]]);
  expect(agentsActiveSince(ctx, 5)).toEqual([agents[0], agents[1]]);
});
