/** Which of a plan's windows is "primary" differs between plans, so a window is known by its length. */
export type CodexWindow = { minutes?: number; percent: number; resetsAt?: number };

/** The plan's own limits, or a further set such as one model's, as they stood at `readAt`. */
export type Bucket = { id: string; name?: string; windows: CodexWindow[]; readAt: number };

export const PLAN_BUCKET = "codex";
