import { expect, test } from "bun:test";
import { awaitLastRequest } from "../../../lib/clients/claude/last-request.ts";
import { Sandbox } from "../../support/sandbox.ts";

const prompt = (promptId, second) => ({ type: "user", promptId, timestamp: new Date(second * 1000).toISOString() });
const cap = (resetsAt) => ({
  type: "assistant",
  isApiErrorMessage: true,
  apiError: "usage_limit_reached",
  apiErrorParams: { rate_limit_info: { rateLimitType: "seven_day", resetsAt } },
});

test("a failure is read from its own turn, not from one before or one that has started since", async () => {
  await using box = new Sandbox({ kit: false });
  const organization = { type: "attachment", attachment: { type: "credential_org", organizationUuid: "org-2" } };
  const rows = [prompt("a", 1), cap(100), prompt("b", 2), organization, cap(200), prompt("c", 3)];
  const transcript_path = box.write("t.jsonl", rows.map((row) => JSON.stringify(row)).join("\n"));
  const read = (prompt_id) =>
    awaitLastRequest({ hook_event_name: "StopFailure", transcript_path, prompt_id } as never, 0);
  expect(await read("b")).toEqual({
    sentAfter: 2000,
    organizationUuid: "org-2",
    refusal: { kind: "weekly", resetsAt: 200_000 },
  });
  expect([await read("c"), await read("unwritten")]).toEqual([undefined, undefined]);
});
