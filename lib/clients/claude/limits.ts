export type Limit = {
  kind: "five_hour" | "weekly" | "model";
  /** The server's display name, such as "Fable", for a per-model limit. */
  model?: string;
  percent: number;
  /** Absent while the window has not begun. */
  resetsAt?: number;
};

/** Paid use beyond the plan, in whole units of the currency. */
export type ExtraUsage = { enabled: boolean; used?: number; limit?: number; currency: string };

export function isSameLimit(one: { kind: string; model?: string }, other: { kind: string; model?: string }): boolean {
  return one.kind === other.kind && one.model?.toLowerCase() === other.model?.toLowerCase();
}

/** Whether a per-model limit, named like "Fable", covers a model given by id, alias or display name. */
export function coversModel(limitName: string, model: string): boolean {
  const words = (text: string): string[] => text.toLowerCase().match(/[a-z]+/g) ?? [];
  const family = words(limitName).find((word) => word !== "claude");
  return family !== undefined && words(model).includes(family);
}
