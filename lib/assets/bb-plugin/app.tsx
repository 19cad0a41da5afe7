// Runs in bb's page.
import { definePluginApp, useComposer } from "@get-bb/plugin-sdk/app";
import type { ReactNode } from "react";
import { AccountMenu, ROW, useOverview } from "./controls.tsx";
import { SettingsPage } from "./settings-page.tsx";
import { PROVIDER } from "./view.ts";

type Props = { projectId: string; threadId?: string; isCompactViewport?: boolean; lockInput?(isLocked: boolean): void };

function ProjectAccount({ projectId, threadId, isCompactViewport, lockInput }: Props): ReactNode {
  const { overview, problem, isBusy, use } = useOverview({ projectId, threadId });
  const project = overview?.projects.find(({ id }) => id === projectId);
  if (!overview || !project) return null;
  const best = overview.accounts.find(({ id }) => id === project.placed?.bestId && id !== project.placed.accountId);
  // A message sent before the choice is saved would start on the old account.
  const pick = async (account: string): Promise<void> => {
    lockInput?.(true);
    await use(projectId, account, project.placed?.fixed ?? false);
    lockInput?.(false);
  };
  return (
    <span style={{ ...ROW, fontSize: 12 }}>
      <AccountMenu
        project={project}
        accounts={overview.accounts}
        isBusy={isBusy}
        isCompact={isCompactViewport}
        onPick={pick}
      />
      {!threadId && best && `best: ${best.name}`}
      {problem && <span role="alert">{problem}</span>}
    </span>
  );
}

function ComposerAccount(): ReactNode {
  const { scope, selection, setInputLock } = useComposer();
  if (scope.kind !== "new-thread" || !scope.projectId || (selection?.providerId ?? PROVIDER) !== PROVIDER) return null;
  return <ProjectAccount key={scope.projectId} projectId={scope.projectId} lockInput={setInputLock} />;
}

export default definePluginApp((app) => {
  const description = "Your Claude accounts, their limits and the projects that run on them";
  app.slots.settingsSection({ id: "accounts", title: "overkit", description, component: SettingsPage });
  // bb renames an experimental member once it is stable, and the rest should still load then.
  app.slots.experimental_threadHeaderAction?.({ id: "account", title: "Claude account", component: ProjectAccount });
  app.composer?.customize?.({
    id: "account",
    scopes: ["new-thread"],
    actions: [{ id: "account", component: ComposerAccount }],
  });
});
