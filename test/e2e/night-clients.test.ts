import { describe, expect, test } from "bun:test";
import { add, configure, trustedRepo } from "../features/overnight/helpers.ts";
import { bothVendors, CLIENTS } from "../support/vendors.ts";

const RUN = ["overnight", "run", "--force"];

async function night() {
  const desk = await bothVendors();
  configure(desk);
  return Object.assign(desk, { git: await trustedRepo(desk) });
}

describe.each([...CLIENTS])("a night job on %s", (client) => {
  const other = client === "claude" ? "codex" : "claude";

  test("leaves a branch and a report, and its follow-up carries on both", async () => {
    await using desk = await night();
    desk[client].script(({ text, output }) => {
      if (text.includes("And another")) return output === undefined ? { shell: "touch two" } : "Added two.";
      return output === undefined ? { shell: "touch one" } : "Added one.";
    });
    const job = await add(desk, "Add a file", "--repo", ".", "--client", client);
    await desk.succeed(["overnight", "followup", job().id, "And another"]);
    await desk.succeed(RUN);
    expect(await desk.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("one\ntwo\n");
    expect(await desk.succeed(["overnight", "results", job().id])).toMatch(
      new RegExp(`${desk[client].account}.*Added one`, "s"),
    );
    expect(desk[client].texts().at(-1)).toContain("Added one.");
    expect(desk[other].texts()).toEqual([]);
  });

  test("answers a question with no shell", async () => {
    await using desk = await night();
    desk[client].script(({ output }) => (output === undefined ? { shell: "echo $((6 * 7))x" } : `Got: ${output}`));
    const job = await add(desk, "Why is the sky blue?", "--client", client);
    await desk.succeed(RUN);
    expect(job().status).toBe("done");
    expect(await desk.succeed(["overnight", "results", job().id])).toMatch(/Got: (?!.*42x)/s);
  });

  test("waits at a limit, says that the other vendor has room, and goes there once the user says so", async () => {
    await using desk = await night();
    desk[client].script(() => {
      desk[client].cap();
      return { shell: "touch half" };
    });
    desk[other].script(({ output }) => (output === undefined ? { shell: "touch rest" } : "Finished."));
    const job = await add(desk, "Add two files", "--repo", ".", ...(client === "codex" ? ["--client", client] : []));
    await desk.run(RUN);
    expect(job()).toMatchObject({ status: "queued", attempts: 0 });
    expect(await desk.succeed(["overnight", "status"])).toMatch(/has room.*overnight retry \w+ --client any/);
    expect(desk[other].texts()).toEqual([]);

    await desk.succeed(["overnight", "retry", job().id, "--client", "any"]);
    await desk.succeed(RUN);
    expect(await desk.git("diff", "--name-only", "main", `${job().code?.branch}`)).toBe("half\nrest\n");
    expect(desk[other].texts()[0]).toMatch(/# Handoff.*# The request.*Add two files/s);
  });
});
