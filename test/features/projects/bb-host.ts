// Stands in for bb: projects, threads, a retry queue and the plugin's registrations. The cswap behind it is the real one.
import { mock } from "bun:test";
import { join } from "node:path";
import { registerNext } from "../../app/commands/cswap/setup.ts";
import { compiledKit } from "../../support/build.ts";
import { Sandbox } from "../../support/sandbox.ts";

const same = (value) => value;
mock.module("@get-bb/plugin-sdk", () => ({
  defineRpcContract: same,
  defineCli: same,
  cliCommand: same,
  PluginCliError: Error,
}));
const { startPlugin } = await import("../../../lib/assets/bb-plugin/server.ts");

const httpError = (status) => Object.assign(new Error(`HTTP ${status}`), { status });

/** The first account is live, and the project "api" was there before the plugin. */
export async function bbWith(usageByName) {
  const box = new Sandbox();
  for (const [name, usage] of Object.entries(usageByName).reverse()) await registerNext(box, name, { usage });
  const host = new Host(box);
  host.addProject("api");
  await host.start();
  return host;
}

export class Host {
  settings = { cswapPath: join(compiledKit(), "cswap") };
  projects = [];
  variables = new Map();
  threads = new Map();
  /** Retries that are waiting. */
  queue = [];
  /** Each retry that was sent, with the config folder that the project had then. */
  sent = [];
  warnings = [];
  listeners = new Set();
  beforeRetry = () => {};
  private handlers = new Map();
  private methods = new Map();
  private commands = {};
  private stopping = new AbortController();
  private running = [];

  constructor(readonly box) {}

  /** Loads the plugin and waits for its first refresh. */
  async start() {
    // The plugin tells the page of each project that it has looked at, and then of the whole refresh.
    let left = this.projects.length + 1;
    const refreshed = new Promise((resolve) => this.listeners.add(() => --left || resolve(left)));
    startPlugin(this.api(), this.box.launch({}).env);
    await refreshed;
  }

  addProject(name, ...folders) {
    this.projects.push({ id: `id-${this.projects.length}`, name, sources: folders.map((path) => ({ path })) });
  }

  idOf(name) {
    return this.projects.find((project) => project.name === name).id;
  }

  dirOf(name) {
    return this.variables.get(this.idOf(name))?.value;
  }

  async openThread(project, fields = {}) {
    const id = `thread-${this.threads.size}`;
    const thread = { id, projectId: this.idOf(project), providerId: "claude-code", visibility: "visible", ...fields };
    this.threads.set(id, thread);
    await this.emit("thread.created", { thread });
    return thread;
  }

  emit(name, event) {
    return this.handlers.get(name)(event);
  }

  startTurn(thread, model) {
    return this.emit("message.dispatch", { thread, attempt: "start-turn", requestedExecution: { model } });
  }

  fail(thread, fields) {
    return this.emit("turn.failed", {
      threadId: thread.id,
      requestId: "request",
      attemptNumber: 1,
      rateLimits: null,
      ...fields,
    });
  }

  /** As over the wire: JSON both ways, checked against the method's schemas. */
  async call(method, input) {
    const { schemas, handle } = this.methods.get(method);
    const wire = (value) => JSON.parse(JSON.stringify(value));
    this.running.push(handle(schemas.input.parse(wire(input))));
    return schemas.output.parse(wire(await this.running.at(-1)));
  }

  async command(name, positionals = {}, options = {}) {
    return (await this.commands[name].run({ positionals, options })).stdout;
  }

  async [Symbol.asyncDispose]() {
    this.stopping.abort();
    await Promise.allSettled(this.running);
    await this.box[Symbol.asyncDispose]();
  }

  private send(threadId) {
    this.sent.push({ threadId, dir: this.variables.get(this.threads.get(threadId).projectId)?.value });
  }

  private take(id) {
    const index = this.queue.findIndex((row) => row.id === id);
    if (index < 0) throw httpError(404);
    return this.queue.splice(index, 1)[0];
  }

  private api() {
    const stored = new Map();
    const projects = {
      list: async () => this.projects,
      machineEnvironment: async ({ projectId }) => ({
        variables: [this.variables.get(projectId)].flatMap((one) => (one ? [{ name: one.name, note: one.note }] : [])),
        inheritedVariables: [],
      }),
      setMachineEnvironmentVariable: async (variable) => this.variables.set(variable.projectId, variable),
      deleteMachineEnvironmentVariable: async ({ projectId }) => this.variables.delete(projectId),
    };
    const threads = {
      get: async ({ threadId }) => this.threads.get(threadId),
      retry: async ({ threadId, sendAt }) => {
        this.beforeRetry();
        if (this.queue.some((row) => row.threadId === threadId)) throw httpError(409);
        if (sendAt === undefined) this.send(threadId);
        else this.queue.push({ id: "timed", threadId, sendAt, payload: { kind: "retry" } });
      },
      queuedMessages: {
        list: async ({ threadId }) => this.queue.filter((row) => row.threadId === threadId),
        send: async ({ queuedMessageId }) => this.send(this.take(queuedMessageId).threadId),
        delete: async ({ queuedMessageId }) => this.take(queuedMessageId),
      },
    };
    const define = (definitions) => {
      const defaults = Object.fromEntries(Object.entries(definitions).map(([key, one]) => [key, one.default]));
      return { get: async () => ({ ...defaults, ...this.settings }) };
    };
    const register = (contract, handlers) => {
      for (const name of Object.keys(contract))
        this.methods.set(name, { schemas: contract[name], handle: handlers[name] });
    };
    return {
      sdk: { projects, threads },
      events: { on: (name, handle) => this.handlers.set(name, handle) },
      experimental_hooks: { on: (name, handle) => this.handlers.set(name, handle) },
      settings: { define },
      rpc: { register },
      cli: { register: ({ commands }) => Object.assign(this.commands, commands) },
      background: { service: (_id, { start }) => this.running.push(start(this.stopping.signal)) },
      storage: { kv: { get: async (key) => stored.get(key), set: async (key, value) => stored.set(key, value) } },
      realtime: { publish: () => [...this.listeners].map((listener) => listener()) },
      log: { info() {}, warn: (message) => this.warnings.push(message) },
    };
  }
}
