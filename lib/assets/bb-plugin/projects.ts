// Keeps each project's CLAUDE_CONFIG_DIR on the home that cswap names.
import type { BbPluginApi } from "@get-bb/plugin-sdk";
import type { Answer, Cswap, Flags, Project } from "./cswap.ts";
import { CHANGED } from "./view.ts";

/** bb never gives a variable's value back, so the note says whose the variable is, and for which account. */
type Variable = { isForeign: boolean; accountId?: string };

const VARIABLE = "CLAUDE_CONFIG_DIR";
const NOTE = "Set by overkit for account ";
const NOT_NEW = "projects-not-new";

export class Projects {
  private readonly queues = new Map<string, Promise<unknown>>();
  private isReleased = false;

  constructor(
    private readonly bb: BbPluginApi,
    private readonly cswap: Cswap,
  ) {}

  all(): Promise<Project[]> {
    return this.bb.sdk.projects.list({ includePersonal: true });
  }

  /** By id, or by a name that only one project has. */
  async find(typed: string): Promise<Project> {
    const all = await this.all();
    const named = all.filter(({ name }) => name.toLowerCase() === typed.toLowerCase());
    const found = all.find(({ id }) => id === typed) ?? (named.length === 1 ? named[0] : undefined);
    if (found) return found;
    if (named.length === 0) throw new Error(`There is no project "${typed}".`);
    throw new Error(`Several projects are called "${typed}". Use an id: ${named.map(({ id }) => id).join(", ")}.`);
  }

  /** The projects that were there when the plugin first ran, and those that the user has put back on the default. */
  async notNew(): Promise<string[]> {
    const known = await this.bb.storage.kv.get<string[]>(NOT_NEW);
    if (known) return known;
    const present = (await this.all()).map(({ id }) => id);
    await this.bb.storage.kv.set(NOT_NEW, present);
    return present;
  }

  async variable(projectId: string): Promise<Variable> {
    const { variables, inheritedVariables } = await this.bb.sdk.projects.machineEnvironment({ projectId });
    const set = [...variables, ...inheritedVariables].find(({ name }) => name === VARIABLE);
    if (!set) return { isForeign: false };
    return set.note?.startsWith(NOTE)
      ? { isForeign: false, accountId: set.note.slice(NOTE.length) }
      : { isForeign: true };
  }

  use(project: Project, account: string, fixed = false): Promise<Answer> {
    return this.queued(project.id, async () => {
      const variable = await this.variable(project.id);
      if (variable.isForeign)
        throw new Error(`${VARIABLE} was set for ${project.name} elsewhere. Remove it there first.`);
      const answer = await this.cswap.use(project, account, fixed);
      if (answer.home.kind === "live") {
        await this.bb.storage.kv.set(NOT_NEW, [...new Set([...(await this.notNew()), project.id])]);
      }
      return await this.apply(project.id, variable, answer);
    });
  }

  /** Puts every project back on the live account, mapped ones too, and returns those that had an account. */
  async release(): Promise<Project[]> {
    this.isReleased = true;
    const released: Project[] = [];
    for (const project of await this.all()) {
      if (!(await this.variable(project.id)).accountId) continue;
      await this.use({ ...project, sources: [] }, "default");
      released.push(project);
    }
    return released;
  }

  /** A thread's first turn can start before a handler has set the variable, so mapped projects get theirs beforehand. */
  async followMappings(): Promise<void> {
    for (const { id } of await this.all()) {
      if (!this.isReleased)
        await this.decide(id, { stay: true }).catch((error: Error) => this.bb.log.warn(error.message));
    }
  }

  /** Nothing for a project whose variable is someone else's. */
  decide(projectId: string, facts: Flags): Promise<Answer | undefined> {
    return this.queued(projectId, async () => {
      const variable = await this.variable(projectId);
      if (variable.isForeign) return undefined;
      const flags = { ...facts, "running-on": variable.accountId };
      const answer = await this.cswap.decide(await this.find(projectId), flags);
      return await this.apply(projectId, variable, answer);
    });
  }

  // A removed account's variable stays, so that the project fails instead of running on the live account.
  private async apply(projectId: string, { accountId }: Variable, answer: Answer): Promise<Answer> {
    const { projects } = this.bb.sdk;
    const { home } = answer;
    if (home.kind === "account" && home.id !== accountId) {
      const variable = { projectId, name: VARIABLE, value: home.dir, note: NOTE + home.id };
      await projects.setMachineEnvironmentVariable(variable);
    } else if (home.kind === "live" && accountId) {
      await projects.deleteMachineEnvironmentVariable({ projectId, name: VARIABLE });
    }
    this.bb.realtime.publish(CHANGED, {});
    return answer;
  }

  // bb runs event handlers side by side, and one project's threads tend to fail together.
  private queued<T>(projectId: string, work: () => Promise<T>): Promise<T> {
    const result = (this.queues.get(projectId) ?? Promise.resolve()).then(work, work);
    this.queues.set(projectId, result);
    return result;
  }
}
