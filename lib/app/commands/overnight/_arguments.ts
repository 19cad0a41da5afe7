export const ON_FLAG = { on: { type: "string", description: "Use the queue of this machine in the fleet" } } as const;

export const JOB_ARGUMENT = {
  id: { type: "positional", required: true, description: "A job's id, or any part of it" },
} as const;

export const FOLDER_ARGUMENT = {
  folder: { type: "positional", default: ".", description: "A folder of the repository" },
} as const;
