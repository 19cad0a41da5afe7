// Sends a notification to the desktop and to a webhook. On both, its text is data and never part of a script.
import * as v from "valibot";
import type { Context } from "../core/context.ts";
import { errorCode, KitError } from "../core/errors.ts";
import { quietly } from "../core/failures.ts";
import { choiceSetting, readSetting, type Setting, switchSetting } from "../core/settings.ts";
import { commandError, findProgram, run, startInBackground } from "../core/subprocess.ts";
import { oneLine, printable, truncate } from "../core/text.ts";
import { SECOND } from "../core/time.ts";

export type Notification = { title: string; body: string };

// ntfy turns a message of over 4,096 bytes into an attachment.
const BODY_COLUMNS = 1000;
const TITLE_COLUMNS = 120;

/** Tells the user, on the desktop and the webhook. A detached worker delivers it, so this never waits or throws. */
export async function notify(ctx: Context, notification: Notification): Promise<void> {
  const { title, body } = tidyNotification(notification);
  await quietly(ctx, "notification", () => startInBackground(ctx, "swap-guard", ["notify", "--", title, body]));
}

export function tidyNotification({ title, body }: Notification): Notification {
  return { title: truncate(oneLine(title), TITLE_COLUMNS), body: truncate(printable(body), BODY_COLUMNS) };
}

export const NOTIFY_DESKTOP = switchSetting({
  key: "notify.desktop",
  description: "Show notifications on the desktop",
  default: true,
});

export const NOTIFY_WEBHOOK: Setting<string> = {
  key: "notify.webhook",
  description: "Also post notifications to this address, such as an ntfy topic",
  default: "",
  range: "an http or https address",
  isSecret: true,
  schema: v.union([v.literal(""), v.pipe(v.string(), v.url(), v.regex(/^https?:\/\//i))]),
};

export const NOTIFY_FORMAT = choiceSetting({
  key: "notify.format",
  description: "What the webhook gets: text, as ntfy takes it, or JSON",
  default: "text",
  choices: ["text", "json"],
});

const TIMEOUT = 10 * SECOND;
const APPLESCRIPT = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];

/** False when it is turned off or the machine has no desktop. */
export async function showOnDesktop(ctx: Context, notification: Notification): Promise<boolean> {
  const [name, ...args] = desktopCommand(ctx.platform, notification);
  const program = findProgram(ctx, name);
  if (!program || !readSetting(ctx, NOTIFY_DESKTOP)) return false;
  const result = await run(ctx, [program, ...args], { timeoutMs: TIMEOUT });
  if (result.code === 0) return true;
  throw commandError(name, result, "With no desktop here, run: overkit config set notify.desktop false");
}

/** False when no webhook is set. */
export async function postToWebhook(ctx: Context, { title, body }: Notification): Promise<boolean> {
  const url = readSetting(ctx, NOTIFY_WEBHOOK);
  if (!url) return false;
  const { ofetch, FetchError } = await import("ofetch");
  // A header holds ASCII only, and ntfy decodes RFC 2047.
  const header = /^[ -~]*$/.test(title) ? title : `=?UTF-8?B?${Buffer.from(title).toBase64()}?=`;
  const content =
    readSetting(ctx, NOTIFY_FORMAT) === "json"
      ? { body: { title, body, text: `${title}\n${body}` } }
      : { body, headers: { "Content-Type": "text/plain; charset=utf-8", Title: header } };
  try {
    await ofetch(url, { method: "POST", ...content, redirect: "error", responseType: "stream", timeout: TIMEOUT });
    return true;
  } catch (error) {
    if (!(error instanceof FetchError)) throw error;
    // ofetch's own message quotes the address, whose path is the topic's password.
    const cause = error.status ? `status ${error.status}` : errorCode(error.cause).replace(/^\d*$/, "no answer");
    throw new KitError(
      "ProcessError",
      `The webhook at ${new URL(url).host} failed (${cause}).`,
      "Check notify.webhook.",
    );
  }
}

function desktopCommand(platform: NodeJS.Platform, { title, body }: Notification): [string, ...string[]] {
  if (platform === "darwin") return ["osascript", ...APPLESCRIPT.flatMap((line) => ["-e", line]), "--", title, body];
  // notify-send expands backslash escapes in the body, and the desktop then reads it as markup.
  const plain = body.replaceAll("\\", "\\\\").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return ["notify-send", "--app-name=overkit", "--", title, plain];
}
