import { type ReactNode, useState } from "react";
import { AccountMenu, type Controls, ROW, useOverview } from "./controls.tsx";
import type { Account } from "./cswap.ts";
import type { ProjectRow } from "./overview.ts";
import { describeMove, describeRoom, formatClock, windowTitle } from "./view.ts";

export function SettingsPage(): ReactNode {
  const controls = useOverview({});
  const { overview, problem, isBusy } = controls;
  return (
    <div style={{ display: "grid", gap: 12 }}>
      {problem && <p role="alert">{problem}</p>}
      <h3 style={ROW}>
        Accounts
        <button type="button" disabled={isBusy} onClick={controls.refresh}>
          Refresh
        </button>
      </h3>
      {overview?.accounts.map((account) => (
        <AccountCard key={account.id} account={account} />
      ))}
      <AddAccount controls={controls} />
      <h3>Projects</h3>
      {overview?.projects.map((project) => (
        <ProjectLine key={project.id} project={project} controls={controls} />
      ))}
      <h3>Moves</h3>
      <pre style={{ whiteSpace: "pre-wrap" }}>{overview?.moves.map(describeMove).join("\n") || "None yet."}</pre>
    </div>
  );
}

function AccountCard({ account }: { account: Account }): ReactNode {
  const { name, email, plan, observedAt, mendWith, windows } = account;
  const facts = [email, plan, describeRoom(account), observedAt && `as of ${formatClock(observedAt)}`];
  return (
    <div>
      <strong>{name}</strong> {facts.filter(Boolean).join(" · ")}
      {mendWith && <p>{`To sign in again, run: ${mendWith}`}</p>}
      {windows.map((window) => (
        <div key={window.label} style={ROW}>
          <meter aria-label={window.label} max={100} high={80} value={window.percent} />
          {`${Math.min(100, Math.floor(window.percent))}% ${windowTitle(window)}`}
          {window.resetsAt !== null && ` · resets ${formatClock(window.resetsAt)}`}
        </div>
      ))}
    </div>
  );
}

function AddAccount({ controls: { overview, addAccount } }: { controls: Controls }): ReactNode {
  const [alias, setAlias] = useState("");
  return (
    <div style={ROW}>
      <input
        aria-label="Name of a new account"
        placeholder="name"
        value={alias}
        onChange={(event) => setAlias(event.target.value)}
      />
      <button
        type="button"
        disabled={!alias.trim() || overview?.signIn?.isWaiting}
        onClick={() => addAccount(alias.trim())}
      >
        Add account
      </button>
      <span role="status">{overview?.signIn?.news}</span>
    </div>
  );
}

function ProjectLine({ project, controls }: { project: ProjectRow; controls: Controls }): ReactNode {
  const { overview, isBusy, use } = controls;
  const { id, name, source, placed } = project;
  return (
    <div style={ROW}>
      {name}
      <AccountMenu
        project={project}
        accounts={overview?.accounts ?? []}
        isBusy={isBusy}
        onPick={(account) => use(id, account, placed?.fixed ?? false)}
      />
      {source === "own" && placed && (
        <label style={ROW}>
          <input
            type="checkbox"
            checked={placed.fixed}
            disabled={isBusy}
            onChange={() => use(id, placed.accountId, !placed.fixed)}
          />
          Never move
        </label>
      )}
    </div>
  );
}
