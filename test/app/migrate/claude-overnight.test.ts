import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { main } from "../../../bin/overnight.ts";
import { openJobs } from "../../../lib/features/overnight/queue.ts";
import { contextIn, runMain } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { BACKUPS } from "./helpers.ts";

const overnight = (box: Sandbox, ...argv: string[]) => runMain(box, main, argv);
const migrate = (box: Sandbox) => box.succeed(["overkit", "migrate", "--yes"]);

function oldJob(box: Sandbox, number: number, fields: object) {
  const id = `20270101120000-00000${number}`;
  const basics = {
    id,
    prompt: `job ${number}`,
    created_at: "2027-01-01T12:00:00+00:00",
    status: "pending",
    attempts: 0,
  };
  box.writeJson(`.overnight/queue/${id}.json`, {
    ...basics,
    error: null,
    repo: null,
    priority: 0,
    extra: {},
    ...fields,
  });
}

test("claude-overnight's jobs are taken over only once its runner has ended", async () => {
  await using box = new Sandbox();
  const [sessionId, report] = [crypto.randomUUID(), box.write(".overnight/results/2027-01-01/a.md", "# Old answer\n")];
  oldJob(box, 1, { status: "done", result_path: report, extra: { session_id: sessionId } });
  oldJob(box, 2, { status: "running", attempts: 1 });
  oldJob(box, 3, {
    attempts: 2,
    priority: 1,
    not_before: "tomorrow",
    parent: "20270101120000-000001",
    extra: { resume_session: sessionId },
  });
  oldJob(box, 4, { repo: "." });
  oldJob(box, 5, { not_before: "whenever" });
  box.write(".overnight/queue/torn.json", '{"id": "2027');
  box.write(".overnight/runner.lock", String(process.pid));
  expect(await migrate(box)).toContain("claude-overnight is running");
  expect((await overnight(box, "list")).output).toContain("queue is empty");

  const ended = box.start(["true"]);
  await ended.result();
  box.write(".overnight/runner.lock", String(ended.pid));
  expect(await migrate(box)).toMatch(/Took over 5 jobs.*torn.json could not be read/s);
  expect((await overnight(box, "list")).output).toMatch(/retry \S+4 --repo/);
  expect(openJobs(contextIn(box))).toMatchObject([
    { prompt: "job 3", attempts: 0, after: "2027-01-02", sessionId },
    { prompt: "job 2", status: "queued" },
  ]);
  expect((await overnight(box, "results", "000001")).output).toBe("# Old answer\n");
  const [kept, ...others] = readdirSync(box.path(".overnight")).filter((name) => name !== "results");
  expect([readdirSync(box.path(`.overnight/${kept}`)).length, others]).toEqual([6, []]);
});

test("overnight install retires only claude-overnight's own schedule and commands", async () => {
  await using box = new Sandbox({ env: { OVERKIT_SCHEDULER: "cron" } });
  const config = '# mine\n[window]\nstart = "23:00"\n';
  box.write(".overnight/config.toml", config);
  box.write(".config/systemd/user/claude-overnight.timer", "[Timer]\n");
  box.write("Library/LaunchAgents/com.claude-overnight.runner.plist", "<plist/>\n");
  box.write(".claude/commands/queue.md", "allowed-tools: Bash(overnight add:*)\n");
  box.write(".claude/commands/status.md", "What happened overnight?\n");
  oldJob(box, 1, { not_before: "2999-01-01" });
  expect((await overnight(box, "list")).output).toContain("queue is empty");
  expect((await box.run(["overkit", "doctor"])).stdout).toMatch(/claude-overnight\.\s+Run: overkit migrate/);

  expect(await box.succeed(["overnight", "install"])).toMatch(/Took over 1 job.*run 23:00–07:00/s);
  await box.succeed(["overnight", "install"]);
  expect(box.tools.calls("systemctl")).toContainEqual(["--user", "disable", "--now", "claude-overnight.timer"]);
  expect(box.tools.calls("launchctl").join()).toMatch(/bootout,gui\/\d+\/com.claude-overnight.runner/);
  const kept = readdirSync(box.path(BACKUPS), { recursive: true, encoding: "utf8" });
  expect(kept.filter((path) => /\.(timer|plist|md)$/.test(path))).toHaveLength(3);
  expect([readdirSync(box.path(".claude/commands")), box.read(".overnight/config.toml")]).toEqual([
    ["status.md"],
    config,
  ]);
  expect(box.read(box.tools.crontab).match(/# overkit tick/g)).toHaveLength(1);
  const status = async () => JSON.parse((await overnight(box, "status", "--json")).output);
  expect(await status()).toMatchObject({ scheduled: true, counts: { queued: 1 } });
  await overnight(box, "uninstall");
  expect(await status()).toMatchObject({ scheduled: false, counts: { queued: 1 } });
});
