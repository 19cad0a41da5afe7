import { type BbPluginApi, cliCommand, defineCli, PluginCliError } from "@get-bb/plugin-sdk";
import type { Cswap } from "./cswap.ts";
import { type ProjectRow, readOverview } from "./overview.ts";
import type { Projects } from "./projects.ts";
import { describeMove, describeRoom } from "./view.ts";

export function serveCommands(bb: BbPluginApi, cswap: Cswap, projects: Projects): void {
  const list = cliCommand({
    summary: "Show each account's room, and each project's account",
    run: () =>
      printing(async () => {
        const overview = await readOverview(cswap, projects);
        const accounts = overview.accounts.map((account) => `${account.name}\t${describeRoom(account)}`);
        return [...accounts, "", ...overview.projects.map((row) => `${row.name}\t${describePlace(row)}`)];
      }),
  });
  const use = cliCommand({
    summary: "Put a project on an account",
    positionals: [
      { name: "project", description: "Its name or id", required: true },
      {
        name: "account",
        description: "An account, `floating` for the best, or `default` for the live one",
        required: true,
      },
    ],
    options: { fixed: { type: "boolean", description: "Never move it from that account" } },
    run: ({ positionals, options }) =>
      printing(async () => {
        const project = await projects.find(positionals.project);
        const { home } = await projects.use(project, positionals.account, options.fixed);
        return [`${project.name} runs on ${home.kind === "live" ? "the live account" : home.name} from its next turn.`];
      }),
  });
  const history = cliCommand({
    summary: "Show the latest moves and their reasons",
    run: () => printing(async () => (await readOverview(cswap, projects)).moves.map(describeMove)),
  });
  const release = cliCommand({
    summary: "Put every project back on the live account, as before removing the plugin",
    run: () =>
      printing(async () => {
        const lines = (await projects.release()).map(({ name }) => `Released ${name}.`);
        return lines[0] ? lines : ["No project has an account of its own."];
      }),
  });
  const commands = { list, use, history, release };
  bb.cli.register(defineCli({ name: "overkit", summary: "The Claude account of each project", commands }));
}

function describePlace({ source, placed }: ProjectRow): string {
  if (source === "foreign") return "set elsewhere";
  if (source === "default") return `the live account${placed ? `, ${placed.accountName}` : ""}`;
  return `${placed?.accountName}${placed?.fixed ? ", fixed" : ""}`;
}

async function printing(work: () => Promise<string[]>): Promise<{ exitCode: number; stdout: string }> {
  try {
    return { exitCode: 0, stdout: `${(await work()).join("\n")}\n` };
  } catch (error) {
    throw new PluginCliError((error as Error).message, { code: "overkit_failed" });
  }
}
