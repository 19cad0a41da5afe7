import { expect, test } from "bun:test";
import { notify, showOnDesktop } from "../../lib/os/notify.ts";
import { contextIn } from "../support/context.ts";
import { Sandbox } from "../support/sandbox.ts";
import { waitFor } from "../support/wait.ts";

const title = `--help "ü" $(touch made)`;
const body = `-e it's \`id\` <a href="x">&</a> C:\\new\nend run`;

function webhook(box: Sandbox, respond: () => Response | Promise<Response>, format = "text") {
  const posts: { title: string | null; body: string }[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      posts.push({ title: request.headers.get("title"), body: await request.text() });
      return respond();
    },
  });
  box.own({ [Symbol.dispose]: () => void server.stop(true) });
  box.write(".config/overkit/config.toml", `[notify]\nwebhook = "${server.url}secret-topic"\nformat = "${format}"\n`);
  return posts;
}

test("on either desktop the text is an argument, and never script or markup", async () => {
  await using box = new Sandbox({ kit: false });
  for (const platform of ["linux", "darwin"] as const)
    await showOnDesktop(contextIn(box, { platform }), { title, body });
  const escaped = `-e it's \`id\` &lt;a href="x"&gt;&amp;&lt;/a&gt; C:\\\\new\nend run`;
  expect(box.tools.calls("notify-send")).toEqual([["--app-name=overkit", "--", title, escaped]]);
  const [call = []] = box.tools.calls("osascript");
  expect(call.slice(-3)).toEqual(["--", title, body]);
  expect(call.slice(0, -3).join()).not.toContain("touch");
});

test("the sender goes on while the webhook has yet to answer, and the text arrives unchanged", async () => {
  await using box = new Sandbox();
  const posts = webhook(box, () => new Promise(() => {}));
  await notify(contextIn(box), { title: `${title}\r\n`, body: `${body}\0` });
  const post = await waitFor(() => posts[0]);
  expect(post).toEqual({ title: `=?UTF-8?B?${Buffer.from(`${title} `).toBase64()}?=`, body });
  expect(box.exists("made")).toBe(false);
});

test("a broken desktop does not keep a JSON webhook from getting it", async () => {
  await using box = new Sandbox();
  const posts = webhook(box, () => new Response("ok"), "json");
  for (const name of ["notify-send", "osascript"]) box.tools.standIn(name, "echo no display >&2; exit 1");
  const result = await box.run(["swap-guard", "notify", "Build", "All green"]);
  expect(result).toMatchObject({
    code: 1,
    stdout: "Sent to the webhook.\n",
    stderr: expect.stringContaining("no display"),
  });
  expect(JSON.parse(posts[0]?.body ?? "")).toEqual({ title: "Build", body: "All green", text: "Build\nAll green" });
});

test("a refusing webhook is tried once and reported without its secret path", async () => {
  await using box = new Sandbox();
  const posts = webhook(box, () => new Response("", { status: 429 }));
  const { code, stderr } = await box.run(["swap-guard", "notify"]);
  expect([code, posts.length]).toEqual([1, 1]);
  expect(stderr).toContain("status 429");
  expect(stderr + box.read(".local/share/overkit/failures.jsonl")).not.toContain("secret-topic");
});
