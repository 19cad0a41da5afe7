export const HOST_ARGUMENT = {
  host: { type: "positional", required: true, description: "A machine that `fleet` lists" },
} as const;
