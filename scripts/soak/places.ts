// The accounts, their pools and reserves, and the folders in which work is done.
export const PERSONAL = ["ann", "bob", "cy", "dee", "eve", "fay"] as const;
export const TEAM = ["gus", "hal"] as const;
export const ACCOUNTS = [...PERSONAL, ...TEAM] as const;
export type Name = (typeof ACCOUNTS)[number];

/** The percent of its week that each keeps from unattended work. Both are inside their reserves all the while. */
export const RESERVES: Partial<Record<Name, number>> = { eve: 30, fay: 100 };

/** No session depends on these, so a limit of some days on one of them leaves everybody somewhere to go. */
export const UNPINNED: readonly Name[] = ["bob", "dee"];

export const CODEX_ACCOUNTS = ["primary", "side"] as const;

/** What each folder is mapped to. */
export const FOLDERS = { project: undefined, blog: "cy", hobby: "floating", employer: "gus" } as const;
export type Folder = keyof typeof FOLDERS;

export function isTeam(account: string | undefined): boolean {
  return TEAM.some((name) => name === account);
}
