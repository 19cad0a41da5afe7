import { afterAll, beforeAll, expect, mock, test } from "bun:test";
import { Window } from "happy-dom";
import { createElement, useEffect } from "react";
import { unstable_IdlePriority, unstable_scheduleCallback } from "scheduler";
import { registered } from "../../app/commands/cswap/setup.ts";
import { waitFor } from "../../support/wait.ts";
import { bbWith, type Host } from "./bb-host.ts";

const window = new Window();
const slots = {};
const roots = [];
const composer = {};
let bb: Host;

beforeAll(async () => {
  bb = await bbWith({ ann: { fiveHour: 95 }, bob: { fiveHour: 30 } });
  Object.assign(globalThis, { window, document: window.document });
  mock.module("@get-bb/plugin-sdk/app", () => ({
    definePluginApp: (register) => register,
    useRpc: () => bb,
    useComposer: () => composer,
    useRealtime: (_channel, listener) =>
      useEffect(() => {
        bb.listeners.add(listener);
        return () => bb.listeners.delete(listener);
      }, [listener]),
  }));
  (await import("../../../lib/assets/bb-plugin/app.tsx")).default({
    slots: {
      settingsSection: ({ component }) => Object.assign(slots, { settings: component }),
      experimental_threadHeaderAction: ({ component }) => Object.assign(slots, { header: component }),
    },
    composer: { customize: ({ actions }) => Object.assign(slots, { composer: actions[0].component }) },
  });
});

afterAll(async () => {
  for (const root of roots) root.unmount();
  await bb[Symbol.asyncDispose]();
  // React looks at the window in work that it has put off.
  await new Promise((resolve) => unstable_scheduleCallback(unstable_IdlePriority, resolve));
  delete globalThis.window;
  delete globalThis.document;
});

async function show(slot, props = {}) {
  const element = window.document.body.appendChild(window.document.createElement("div"));
  roots.push((await import("react-dom/client")).createRoot(element));
  roots.at(-1).render(createElement(slots[slot], props));
  return element;
}

const showing = (element, text) => waitFor(() => element.textContent.includes(text));

test("an account picked in the composer is in use before a message can be sent", async () => {
  const projectId = bb.idOf("api");
  const locks = [];
  Object.assign(composer, {
    scope: { kind: "new-thread", projectId },
    setInputLock: (isLocked) => locks.push([isLocked, bb.dirOf("api")]),
  });
  const threads = [await bb.openThread("api", { providerId: "codex" }), await bb.openThread("api")];
  const codexHeader = await show("header", { projectId, threadId: threads[0].id });
  const header = await show("header", { projectId, threadId: threads[1].id });
  const draft = await show("composer");
  await showing(draft, "best: bob");
  await showing(header, "ann (live)");
  const dot = () => header.querySelector("[role=img]").getAttribute("aria-label");
  expect(dot()).toBe("5% left");

  const { id, home } = registered(bb.box, "bob");
  Object.assign(draft.querySelector("select"), { value: id }).dispatchEvent(
    new window.Event("change", { bubbles: true }),
  );
  await waitFor(() => locks[1] && header.querySelector("select").value === id);
  expect(locks).toEqual([
    [true, undefined],
    [false, home],
  ]);
  expect([dot(), codexHeader.textContent]).toEqual(["70% left", ""]);
});

test("the settings page manages accounts and projects", async () => {
  bb.addProject("<b>site</b>");
  await bb.command("use", { project: "<b>site</b>", account: "auto" });
  const page = await show("settings");
  await showing(page, "<b>site</b>: none → bob, first start");
  expect(page.textContent).toContain("95% 5h");
  [...page.querySelectorAll("[type=checkbox]")].at(-1).click();
  await waitFor(async () => (await bb.command("list")).includes("<b>site</b>\tbob, fixed"));

  bb.box.service.browserAccount = bb.box.service.addAccount("cat");
  await bb.call("add_account", { alias: "cat" });
  await showing(page, "Added cat.");
  expect(page.textContent).toContain(registered(bb.box, "cat").email);
});
