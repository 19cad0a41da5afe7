// The parts of bb 0.45's plugin API that this plugin uses, as its public source shows them.

declare module "@get-bb/plugin-sdk" {
  import type { z } from "zod";

  export type Contract = Record<string, { input: z.ZodType; output: z.ZodType }>;
  type Handlers<C extends Contract> = {
    [Method in keyof C]: (input: z.output<C[Method]["input"]>) => Promise<z.input<C[Method]["output"]>>;
  };
  type Setting = { type: "string" | "boolean" | "number"; label: string; description?: string; default: unknown };
  type Values<S extends Record<string, Setting>> = {
    [Key in keyof S]: { string: string; boolean: boolean; number: number }[S[Key]["type"]];
  };
  type Variable = { name: string; note: string | null };
  type Thread = { id: string; projectId: string; providerId: string; visibility: string };
  type QueuedMessage = { id: string; payload: { kind: string; attempt?: number; retryOfTurnRequestId?: string } };
  type Command<Name extends string> = {
    summary: string;
    positionals?: readonly { name: Name; description: string; required: true }[];
    options?: Record<string, { type: "boolean"; description: string }>;
    run(call: {
      positionals: Record<Name, string>;
      options: Record<string, boolean | undefined>;
    }): Promise<{ exitCode: number; stdout: string }>;
  };
  type Cli = { name: string; summary: string; commands: Record<string, unknown> };

  export type PluginTurnFailedEvent = {
    threadId: string;
    requestId: string;
    attemptNumber: number;
    errorInfo: { category: string } | null;
    rateLimits: {
      kind: string;
      status: string;
      windows: { providerKey: string | null; status: string; resetsAtMs: number | null }[];
    } | null;
  };

  export type BbPluginApi = {
    sdk: {
      projects: {
        list(query: { includePersonal: boolean }): Promise<{ id: string; name: string; sources: { path: string }[] }[]>;
        machineEnvironment(query: {
          projectId: string;
        }): Promise<{ variables: Variable[]; inheritedVariables: Variable[] }>;
        setMachineEnvironmentVariable(change: {
          projectId: string;
          name: string;
          value: string;
          note: string;
        }): Promise<unknown>;
        deleteMachineEnvironmentVariable(change: { projectId: string; name: string }): Promise<unknown>;
      };
      threads: {
        get(query: { threadId: string }): Promise<Thread>;
        retry(turn: { threadId: string; turnRequestId: string; reason: string; sendAt?: number }): Promise<unknown>;
        queuedMessages: {
          list(query: { threadId: string }): Promise<QueuedMessage[]>;
          send(row: { threadId: string; queuedMessageId: string; mode: "auto" }): Promise<unknown>;
          delete(row: { threadId: string; queuedMessageId: string }): Promise<unknown>;
        };
      };
    };
    events: {
      on(name: "turn.failed", handle: (event: PluginTurnFailedEvent) => unknown): void;
      on(
        name: "thread.created" | "thread.idle" | "thread.archived",
        handle: (event: { thread: Thread }) => unknown,
      ): void;
    };
    experimental_hooks?: {
      on(
        name: "message.dispatch",
        handle: (message: { thread: Thread; attempt: string; requestedExecution: { model?: string | null } }) => {
          action: "proceed";
        },
      ): void;
    };
    settings: { define<const S extends Record<string, Setting>>(settings: S): { get(): Promise<Values<S>> } };
    rpc: {
      register<C extends Contract>(
        contract: C,
        handlers: Handlers<C>,
        options?: { experimental_discoverable: boolean },
      ): void;
    };
    cli: { register(cli: Cli): void };
    background: { service(id: string, service: { start(signal: AbortSignal): Promise<void> }): void };
    storage: {
      kv: { get<T>(key: string): Promise<T | null | undefined>; set(key: string, value: unknown): Promise<void> };
    };
    realtime: { publish(channel: string, payload: unknown): void };
    log: Record<"info" | "warn", (message: string) => void>;
  };

  export function defineRpcContract<C extends Contract>(contract: C): C;
  export function defineCli(cli: Cli): Cli;
  export function cliCommand<const Name extends string = never>(command: Command<Name>): unknown;
  export class PluginCliError extends Error {
    constructor(message: string, details: { code: string });
  }
}

declare module "@get-bb/plugin-sdk/app" {
  import type { Contract } from "@get-bb/plugin-sdk";
  import type { ComponentType } from "react";
  import type { z } from "zod";

  type Slot<Props> = { id: string; title: string; description?: string; component: ComponentType<Props> };
  type App = {
    slots: {
      settingsSection(slot: Slot<object>): void;
      experimental_threadHeaderAction?(
        slot: Slot<{ threadId: string; projectId: string; isCompactViewport: boolean }>,
      ): void;
    };
    composer?: {
      customize?(change: {
        id: string;
        scopes: "new-thread"[];
        actions: { id: string; component: ComponentType }[];
      }): void;
    };
  };

  export function definePluginApp(register: (app: App) => void): unknown;
  export function useRpc<C extends Contract>(): {
    call<Method extends keyof C>(
      method: Method,
      input: z.input<C[Method]["input"]>,
    ): Promise<z.output<C[Method]["output"]>>;
  };
  export function useRealtime(channel: string, onMessage: () => void): void;
  export function useComposer(): {
    scope: { kind: string; projectId?: string | null };
    selection?: { providerId?: string } | null;
    setInputLock?(isLocked: boolean): void;
  };
}
