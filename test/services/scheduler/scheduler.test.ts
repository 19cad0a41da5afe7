import { describe, expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { cronLine, launchd, systemd } from "../../../lib/os/schedulers.ts";
import { scheduleProblems } from "../../../lib/services/scheduler/part.ts";
import { contextIn } from "../../support/context.ts";
import { Sandbox } from "../../support/sandbox.ts";

const ODD = `it's "odd" $(touch made) \`id\` $HOME 100%h \\ <&> ü`;
const OWN_JOBS = 'MAILTO=""\r\n# overkit tick\n\n0 3 * * * backup --tag 50\\%  # nightly\n';
const SCHEDULE = ".local/share/overkit/schedule.json";

describe("a path full of special characters", () => {
  function oddCommand(box: Sandbox) {
    return [box.write(`${ODD}/overkit`, '#!/bin/sh\nprintf %s "$1" >"$HOME/got"\n', 0o755), ODD];
  }

  test("reaches the program whole from a crontab line", async () => {
    await using box = new Sandbox({ kit: false });
    const command = cronLine(oddCommand(box)).replace("* * * * * ", "");
    expect(command).not.toMatch(/(?<!\\)%/);
    await box.succeed(["/bin/sh", "-c", command.replaceAll("\\%", "%")]);
    expect([box.read("got"), box.exists("project/made")]).toEqual([ODD, false]);
  });

  test("comes back whole from a property list parser", async () => {
    await using box = new Sandbox({ kit: false });
    const command = oddCommand(box);
    const [stdin] = Object.values(launchd.files(contextIn(box), command));
    const script = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    const parser =
      process.platform === "darwin" ? ["plutil", "-convert", "json", "-o", "-", "-"] : ["python3", "-c", script];
    const agent = JSON.parse(await box.succeed(parser, { stdin }));
    expect(agent).toEqual({
      Label: "dev.overkit.tick",
      ProgramArguments: command,
      StartInterval: 60,
      ProcessType: "Interactive",
      AbandonProcessGroup: true,
    });
  });

  if (process.platform === "linux") {
    test("gives valid systemd units that let workers outlive the tick", async () => {
      await using box = new Sandbox({ kit: false });
      const files = Object.entries(systemd.files(contextIn(box), oddCommand(box)));
      const verify = ["systemd-analyze", "--user", "verify", ...files.map(([path, text]) => box.write(path, text))];
      expect(await box.run(verify)).toEqual({ code: 0, stdout: "", stderr: "" });
      const dump = await box.succeed(verify, { env: { SYSTEMD_LOG_LEVEL: "debug" } });
      expect(dump).toContain("KillMode: process");
      expect(dump).toContain("100%h");
    });
  }
});

describe("install and uninstall", () => {
  test("report that they leave the scheduler alone when HOME is not the account's own", async () => {
    await using box = new Sandbox();
    const { stdout, stderr } = await box.run(["overkit", "install"]);
    await box.succeed(["overkit", "uninstall"]);
    expect(stdout + stderr).toContain("Background tasks run only while you use Claude Code");
    expect(["crontab", "systemctl", "launchctl"].flatMap((name) => box.tools.calls(name))).toEqual([]);
  });

  if (process.platform === "linux") {
    test("keep to the scheduler that they first found in the account's own home", async () => {
      for (const [exit, expected] of [
        [0, "systemd"],
        [1, "cron"],
      ]) {
        await using box = new Sandbox();
        box.tools.standIn("getent", 'echo "tester:x:1000:1000::$HOME:/bin/sh"');
        box.tools.standIn("systemctl", `exit ${exit}`);
        expect(await box.succeed(["overkit", "install"])).toContain(`every minute, from ${expected}.`);
        box.tools.standIn("systemctl", "");
        expect(await box.succeed(["overkit", "install"])).toContain(`every minute, from ${expected}.`);
        await box.succeed(["overkit", "config", "set", "tick.enabled", "0"]);
        await box.succeed(["overkit", "install"]);
        expect([box.tools.crontab, ".config/systemd", SCHEDULE].filter((path) => box.exists(path))).toEqual([]);
      }
    });
  }

  test("change only their own crontab line, which holds no secret", async () => {
    const env = { OVERKIT_SCHEDULER: "cron", ALL_PROXY: "http://me:hunter2@127.0.0.1:1", ANTHROPIC_API_KEY: "canary" };
    await using box = new Sandbox({ env });
    box.write(box.tools.crontab, OWN_JOBS);
    for (let times = 0; times < 2; times++) await box.succeed(["overkit", "install"]);
    const table = box.read(box.tools.crontab);
    expect(table.replace(OWN_JOBS, "")).toMatch(/^\* \* \* \* \* \/\S+\/overkit tick --environment \/\S+ >.*\n$/);
    expect(statSync(box.path(SCHEDULE)).mode & 0o777).toBe(0o600);
    expect(box.read(SCHEDULE)).toContain("hunter2");
    expect(box.read(SCHEDULE)).not.toContain("canary");
    const ctx = contextIn(box);
    expect(await scheduleProblems(ctx)).toEqual([]);
    ctx.advance(3_600_000);
    box.tools.standIn("claude", "exit 127");
    expect((await scheduleProblems(ctx)).map(({ problem }) => problem).join()).toMatch(
      /cron has not run overkit tick for 1h.*cannot start Claude Code/,
    );
    box.write(box.tools.crontab, `${table}@reboot added-later\n`);
    await box.succeed(["overkit", "uninstall"]);
    expect(box.read(box.tools.crontab)).toBe(`${OWN_JOBS}@reboot added-later\n`);
  });

  test("never write over a crontab that could not be read", async () => {
    await using box = new Sandbox({ env: { OVERKIT_SCHEDULER: "cron" } });
    box.tools.standIn("crontab", "echo 'crontab: Input/output error' >&2; exit 1");
    const { code, stdout, stderr } = await box.run(["overkit", "install"]);
    expect([code, stdout + stderr]).toEqual([0, expect.stringContaining("Input/output error")]);
    await box.succeed(["overkit", "uninstall"]);
    expect(new Set(box.tools.calls("crontab").flat())).toEqual(new Set(["-l"]));
  });

  test("leave no entry behind when the scheduler changes", async () => {
    await using box = new Sandbox();
    const install = (name: string) => box.succeed(["overkit", "install"], { env: { OVERKIT_SCHEDULER: name } });
    const verbs = (name: string) => box.tools.calls(name).map((call) => call.find((word) => word !== "--user"));
    await install("cron");
    await install("systemd");
    expect(box.exists(box.tools.crontab)).toBe(false);
    expect(readdirSync(box.path(".config/systemd/user")).sort()).toEqual([
      "overkit-tick.service",
      "overkit-tick.timer",
    ]);
    await install("launchd");
    expect(verbs("systemctl")).toEqual(["daemon-reload", "enable", "stop", "disable"]);
    expect(readdirSync(box.path("Library/LaunchAgents"))).toEqual(["dev.overkit.tick.plist"]);
    await box.succeed(["overkit", "uninstall"], { env: { OVERKIT_SCHEDULER: "launchd" } });
    expect(verbs("launchctl")).toEqual(["bootout", "bootstrap", "bootout"]);
    expect([".config/systemd", "Library", SCHEDULE].filter((path) => box.exists(path))).toEqual([]);
  });
});
