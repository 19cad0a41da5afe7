import config from "../overkit/config.ts";

export default { ...config, examples: ["cswap config", "cswap config set autoswitch.threshold 85"] };
