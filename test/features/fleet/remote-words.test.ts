import { expect, test } from "bun:test";
import { readRemoteWords } from "../../../lib/app/slash/fleet.ts";

test.each([
  ["", { verb: "list" }],
  ["mini", { verb: "list", host: "mini" }],
  ["list mini", { verb: "list", host: "mini" }],
  ["Logs mini flaky test", { verb: "logs", host: "mini", rest: "flaky test" }],
  ["mini stop", { verb: "stop", host: "mini" }],
  ["mini stop 605b", { verb: "stop", host: "mini", rest: "605b" }],
  ["mini stop nginx", { verb: "start", host: "mini", rest: "stop nginx" }],
  ["start mini stop", { verb: "start", host: "mini", rest: "stop" }],
  ["attach fix it", { verb: "start", host: "attach", rest: "fix it" }],
  ["mini fix\nit --dir ~/app", { verb: "start", host: "mini", rest: "fix\nit", dir: "~/app" }],
  ['mini --dir="~/my app" fix it', { verb: "start", host: "mini", rest: "fix it", dir: "~/my app" }],
  ["mini add a --dir flag to it", { verb: "start", host: "mini", rest: "add a --dir flag to it" }],
])("/swap remote %j", (text, expected) => {
  expect<object>(readRemoteWords(text, (word) => ["mini", "attach"].includes(word))).toEqual({ rest: "", ...expected });
});
