/** The verbs that take this print what overclaude's did, because its users' scripts and skills read that JSON. */
export const ALWAYS_JSON = { json: { type: "boolean", description: "Print JSON, as it does anyway" } } as const;
