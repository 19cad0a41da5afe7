// A real Secret Service: gnome-keyring on a session bus of the sandbox's own.
import type { RunningProcess } from "./process.ts";
import type { Sandbox } from "./sandbox.ts";
import { waitFor } from "./wait.ts";

// With no service folders, the bus starts nothing by itself: no second keyring and no dialog.
const busConfig = (socket: string) => `<busconfig><type>session</type><listen>unix:path=${socket}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`;

const DAEMON = "printf 'made-up password' | gnome-keyring-daemon --foreground --unlock --components=secrets";
const LOGIN_KEYRING = "array:objpath:/org/freedesktop/secrets/collection/login";

export class Keyring {
  private session?: RunningProcess;

  constructor(private readonly box: Sandbox) {}

  /** Starts it unlocked, with the items that it had before, and points the sandbox at it. */
  async start(): Promise<void> {
    const { box } = this;
    await this.session?.[Symbol.asyncDispose]();
    const socket = box.path(`../tmp/bus-${crypto.randomUUID().slice(0, 8)}`);
    const config = box.write("../state/bus.conf", busConfig(socket));
    this.session = box.start(["dbus-run-session", `--config-file=${config}`, "--", "sh", "-c", DAEMON], {
      env: { XDG_RUNTIME_DIR: box.write(`${socket}-run/.keep`, "").slice(0, -"/.keep".length) },
    });
    box.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${socket}`;
    await waitFor(async () => (await this.call("ReadAlias", "string:default")).includes("login"), "the keyring");
  }

  async lock(): Promise<void> {
    await this.call("Lock", LOGIN_KEYRING);
  }

  /** overkit's secrets, as another program finds them. */
  async secrets(): Promise<string[]> {
    const { stdout } = await this.box.run(["secret-tool", "search", "--all", "service", "overkit"]);
    return stdout.match(/(?<=^secret = ).*/gm) ?? [];
  }

  private async call(method: string, argument: string): Promise<string> {
    const target = ["--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"];
    const command = ["dbus-send", "--print-reply", ...target, `org.freedesktop.Secret.Service.${method}`, argument];
    return (await this.box.run(command)).stdout;
  }
}
