// What the plugin's parts of the page share: the menu of accounts, and the overview with the calls that change it.
import { useRealtime, useRpc } from "@get-bb/plugin-sdk/app";
import { type ReactNode, useCallback, useEffect, useState } from "react";
import type { Account } from "./cswap.ts";
import type { contract, Overview, ProjectRow, Scope } from "./overview.ts";
import { CHANGED, describeRoom } from "./view.ts";

type Props = {
  project: ProjectRow;
  accounts: Account[];
  isBusy: boolean;
  isCompact?: boolean;
  onPick(account: string): void;
};

export const ROW = { display: "flex", alignItems: "center", gap: 8 };

/** A project's account, with a dot for what it has left, and the choice of any other. */
export function AccountMenu({ project, accounts, isBusy, isCompact, onPick }: Props): ReactNode {
  const { source, placed } = project;
  if (source === "foreign") return <span title="CLAUDE_CONFIG_DIR is set outside overkit">Account set elsewhere</span>;
  const current = accounts.find(({ id }) => id === placed?.accountId);
  return (
    <span style={ROW}>
      <span
        role="img"
        aria-label={current ? describeRoom(current) : "no account"}
        style={{ color: dotColour(current) }}
      >
        ●
      </span>
      <select
        aria-label={`Claude account of ${project.name}`}
        value={source === "own" ? placed?.accountId : "default"}
        disabled={isBusy}
        onChange={(event) => onPick(event.target.value)}
        style={{ maxWidth: isCompact ? 96 : 240, background: "transparent", color: "inherit" }}
      >
        <option value="default">
          {source === "default" && placed ? `${placed.accountName} (live)` : "The live account"}
        </option>
        <option value="auto">The best account</option>
        {source === "own" && !current && (
          <option value={placed?.accountId}>{`${placed?.accountName} (removed)`}</option>
        )}
        {accounts.map((account) => (
          <option key={account.id} value={account.id} disabled={account.mendWith !== null}>
            {`${account.name} · ${describeRoom(account)}${account.id === placed?.bestId ? " · best" : ""}`}
          </option>
        ))}
      </select>
    </span>
  );
}

function dotColour(account: Account | undefined): string {
  if (!account || account.obstacle) return "crimson";
  if (account.percentLeft === null) return "gray";
  return account.percentLeft <= 20 ? "darkorange" : "seagreen";
}

export type Controls = {
  overview?: Overview;
  problem?: string;
  isBusy: boolean;
  use(projectId: string, account: string, fixed: boolean): Promise<void>;
  refresh(): Promise<void>;
  addAccount(alias: string): Promise<void>;
};

export function useOverview({ projectId, threadId }: Scope): Controls {
  const rpc = useRpc<typeof contract>();
  const [read, setRead] = useState<{ overview?: Overview; problem?: string }>({});
  const [change, setChange] = useState<{ isBusy: boolean; problem?: string }>({ isBusy: false });
  const load = useCallback(async (): Promise<void> => {
    await rpc.call("overview", { ...(projectId && { projectId }), ...(threadId && { threadId }) }).then(
      (overview) => setRead({ overview }),
      (error: Error) => setRead(({ overview }) => ({ overview, problem: error.message })),
    );
  }, [rpc, projectId, threadId]);
  useEffect(() => void load(), [load]);
  useRealtime(CHANGED, load);
  const perform = async (call: Promise<unknown>): Promise<void> => {
    setChange({ isBusy: true });
    const problem = await call.then(load).then(
      () => undefined,
      (error: Error) => error.message,
    );
    setChange({ isBusy: false, problem });
  };
  return {
    overview: read.overview,
    problem: change.problem ?? read.problem,
    isBusy: change.isBusy,
    use: (id, account, fixed) => perform(rpc.call("use", { projectId: id, account, fixed })),
    refresh: () => perform(rpc.call("refresh", null)),
    addAccount: (alias) => perform(rpc.call("add_account", { alias })),
  };
}
