import type { Part } from "../../services/installer/part.ts";
import { deleteToken, storedTokens } from "./store.ts";

export const tokensPart: Part = {
  name: "Tokens",
  async purge(ctx) {
    for (const token of storedTokens(ctx)) await deleteToken(ctx, token);
  },
};
