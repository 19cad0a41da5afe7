import { expect, test } from "bun:test";
import { withMirrored } from "../../../lib/clients/claude/mirror.ts";

const trusting = (hasTrustDialogAccepted: boolean) => ({ projects: { "/app": { hasTrustDialogAccepted } } });
const serving = (servers: object) => ({ mcpServers: servers });

test("of a folder's record, only the user's trust is copied", () => {
  const source = {
    bypassPermissionsModeAccepted: true,
    primaryApiKey: "secret",
    projects: { "/app": { hasTrustDialogAccepted: true, lastCost: 3 }, "/other": { hasTrustDialogAccepted: false } },
  };
  const { overkitMirrored, ...config } = withMirrored({}, source);
  expect(config).toEqual(trusting(true));
});

test("a visited folder's trust follows the source profile", () => {
  const trusted = withMirrored(trusting(false), trusting(true));
  expect(trusted).toMatchObject(trusting(true));
  expect(withMirrored(trusted, trusting(false)).projects).toEqual({ "/app": {} });
});

test("copied servers follow the source's edits and removals", () => {
  const first = withMirrored({}, serving({ docs: { url: "a" }, db: { command: "b" } }));
  expect(withMirrored(first, serving({ docs: { url: "c" } })).mcpServers).toEqual({ docs: { url: "c" } });
});

test("what the profile added or edited for itself stays", () => {
  const copied = withMirrored(
    { ...trusting(true), ...serving({ own: { url: "mine" } }) },
    serving({ docs: { url: "a" } }),
  );
  const edited = { ...copied, ...serving({ own: { url: "mine" }, docs: { url: "edited" } }) };
  for (const source of [{}, serving({ own: { url: "theirs" }, docs: { url: "b" } })]) {
    expect(withMirrored(edited, source)).toMatchObject({ ...trusting(true), mcpServers: edited.mcpServers });
  }
});

test("a folder's own servers are copied once", () => {
  const source = { projects: { "/app": { mcpServers: { db: { command: "b" } }, disabledMcpServers: ["docs"] } } };
  const once = withMirrored({}, source);
  expect(once).toMatchObject(source);
  expect(withMirrored(once, source)).toEqual(once);
});
