// A later version of this checkout, and releases of it.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { dependencies } from "../../../package.json";
import { BUILD_INPUTS, type Release } from "../../../scripts/release/pack.ts";
import { CHECKOUT } from "../../support/build.ts";
import { type Sandbox, SCRATCH } from "../../support/sandbox.ts";

export const NEXT = "99.0.0";

export function nextCheckout(box: Sandbox, folder: string) {
  const checkout = box.path(folder);
  for (const name of [...BUILD_INPUTS, "LICENSE", "docs"]) {
    cpSync(join(CHECKOUT, name), join(checkout, name), { recursive: true });
  }
  box.mergeJson(join(checkout, "package.json"), { version: NEXT });
  return checkout;
}

export function releaseIn(box: Sandbox, version: string, checkout = CHECKOUT): Release {
  return { checkout, version, out: box.path("my downloads"), gzipLevel: 0 };
}

/**
 * Puts a `bun` on the PATH. There is no registry to reach, so its `install` links this checkout's production packages.
 * Its build is real, and is kept for sources with the same contents, so that several tests share one compile.
 * It makes bytecode, which most systems get and the other tests may not run.
 */
export class Builder implements Disposable {
  private readonly kept = mkdtempSync(`${SCRATCH}builds-`);

  constructor() {
    for (const name of Object.keys(dependencies)) {
      mkdirSync(join(this.kept, "node_modules", name, ".."), { recursive: true });
      symlinkSync(join(CHECKOUT, "node_modules", name), join(this.kept, "node_modules", name));
    }
  }

  joins(box: Sandbox) {
    const script = `case $1 in
      install) [ -d node_modules ] || cp -RP '${this.kept}/node_modules' . ;;
      build.ts)
        built='${this.kept}'/$(find ${BUILD_INPUTS.join(" ")} -type f -exec cksum {} + | sort | cksum | tr -d ' ')
        [ -f "$built" ] || { OVERKIT_BYTECODE=1 '${process.execPath}' "$@" && ln dist/overkit "$built"; } || exit
        mkdir -p dist && rm -f dist/overkit && ln "$built" dist/overkit ;;
      *) exec '${process.execPath}' "$@" ;;
    esac`;
    box.tools.standIn("bun", script);
  }

  [Symbol.dispose]() {
    rmSync(this.kept, { recursive: true, force: true });
  }
}
