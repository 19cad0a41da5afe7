import update from "../overkit/update.ts";

export default { ...update, examples: ["cswap upgrade", "cswap upgrade --check"] };
