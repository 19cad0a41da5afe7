// Scripted work of several tool calls. Real limits come in the middle of such work, seldom on a bare prompt.
import type { Account, Limit, Meter } from "./anthropic/account.ts";
import type { Reply } from "./anthropic/reply.ts";
import type { LoggedRequest } from "./anthropic/request.ts";
import type { AnthropicService } from "./anthropic/service.ts";
import { waitFor } from "./wait.ts";

export type TaskOptions = {
  /** The number of tool calls. Default: 2. */
  steps?: number;
  /** How many sessions get the prompt. None has its first reply until all have asked. Default: 1. */
  sessions?: number;
  /** Whether the prompt hands the work to one of the client's own subagents. */
  inSubagent?: boolean;
  /** Runs once, between the first tool call and the request that carries its result. */
  midway?(): unknown;
};

let tasks = 0;

/** Answers its prompt with one `echo` after another, and then its report. Other requests go to the earlier script. */
export class Task {
  private readonly name = `task #${++tasks}`;
  private readonly order = `Work through ${this.name}.`;
  readonly report = `Finished ${this.name}.`;
  readonly prompt: string;
  private readonly allStarted = Promise.withResolvers<void>();
  private started = 0;

  constructor(
    private readonly service: AnthropicService,
    private readonly options: TaskOptions = {},
  ) {
    this.prompt = options.inSubagent ? `Delegate ${this.name}.` : this.order;
    const earlier = service.script;
    service.script = (request) => {
      if (this.owns(request)) return this.nextStep(request);
      if (!options.inSubagent || !request.prompt.includes(this.prompt)) return earlier?.(request);
      return { tools: [{ name: "Agent", input: { description: "Task", prompt: this.order, model: "opus" } }] };
    };
  }

  /** Its model requests that have been answered or refused, in order of arrival. */
  requests(): LoggedRequest[] {
    return this.service.requests((request) => request.status !== undefined && this.owns(request));
  }

  /** The same as text, such as `["alice 200", "alice 429", "bob 200", "bob 200"]`. */
  route(): string[] {
    return this.requests().map(({ account, status }) => `${account} ${status}`);
  }

  /** Waits until the report has been sent to every session. */
  async finished(): Promise<void> {
    const { sessions = 1 } = this.options;
    const isReport = (request: LoggedRequest): boolean => request.status === 200 && !this.stepDue(request);
    await waitFor(
      () => this.requests().filter(isReport).length >= sessions,
      () => `the end of ${this.name}. So far: ${this.route().join(", ")}`,
    );
  }

  private owns({ kind, text }: LoggedRequest): boolean {
    return kind === "turn" && text.includes(this.order) && !text.includes(this.report);
  }

  private stepDue({ text }: LoggedRequest): string | undefined {
    const steps = Array.from({ length: this.options.steps ?? 2 }, (_, index) => `Step ${index + 1} of ${this.name}.`);
    return steps.find((step) => !text.includes(step));
  }

  private async nextStep(request: LoggedRequest): Promise<Reply> {
    if (++this.started === (this.options.sessions ?? 1)) {
      await this.options.midway?.();
      this.allStarted.resolve();
    }
    await this.allStarted.promise;
    const step = this.stepDue(request);
    return step ? { tools: [{ name: "Bash", input: { command: `echo '${step}'` } }] } : { text: this.report };
  }
}

/** A task during which `account` reaches a limit, so that the request after the first tool call is refused. */
export function limitMidTask(
  service: AnthropicService,
  account: Account,
  limit: Limit = "fiveHour",
  { meter, ...options }: Omit<TaskOptions, "midway"> & { meter?: Partial<Meter> } = {},
): Task {
  return new Task(service, { ...options, midway: () => account.cap(limit, meter) });
}
