export const SETTINGS = {
  automatic: {
    type: "boolean",
    label: "Choose accounts automatically",
    description: "Start new projects on the best account, and move and retry when one is out",
    default: true,
  },
  preferredModel: {
    type: "string",
    label: "Preferred model",
    description: 'Such as "fable". It counts until a thread has a model. Empty uses projects.model',
    default: "",
  },
  switchAt: {
    type: "number",
    label: "Switch ahead at (%)",
    description: "From 50 to 100. 0 uses projects.switchAt, which is off unless you have set it",
    default: 0,
  },
  maxWaitMinutes: {
    type: "number",
    label: "Longest wait for a reset (minutes)",
    description: "Up to 10080. With 0, the plugin queues no retry",
    default: 300,
  },
  refreshMinutes: { type: "number", label: "Refresh usage every (minutes)", description: "3 or more", default: 5 },
  cswapPath: { type: "string", label: "Path of overkit's cswap", default: "~/.local/lib/overkit/bin/cswap" },
} as const;

type Values = { string: string; boolean: boolean; number: number };

export type Settings = { [Key in keyof typeof SETTINGS]: Values[(typeof SETTINGS)[Key]["type"]] };
