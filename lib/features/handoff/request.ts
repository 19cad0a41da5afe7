// The words after /handoff, in any order and letter case.
import { KitError } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";

export type Request = {
  /** Where the work goes on, as typed. */
  target?: string;
  /** End this session as soon as it is idle. */
  now: boolean;
  /** Switch although another session is in mid-task. */
  force: boolean;
  /** Build the package with no model. */
  plain: boolean;
};

const OPTIONS = ["now", "force", "plain"];

export function parseRequest(words: string[]): Request {
  const has = (option: string): boolean => words.some((word) => word.toLowerCase() === option);
  const targets = words.filter((word) => !OPTIONS.includes(word.toLowerCase()));
  if (targets.length > 1) {
    const message = `A handoff takes one account, not "${oneLine(targets.join(" "))}".`;
    throw new KitError("UsageError", message, "The words are: [account] [now] [force] [plain]");
  }
  return { target: targets[0], now: has("now"), force: has("force"), plain: has("plain") };
}
