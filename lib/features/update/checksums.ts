// The names of a release's files, and its list of checksums in the format of sha256sum.

export const CHECKSUMS = "SHA256SUMS";
export const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"] as const;
/** Beside install.sh in an archive or the npm package: the address at which later releases will appear. */
export const UPDATE_ADDRESS = "update-url";
export const VERSION = /\d+\.\d+\.\d+(?:-[\w.]+)?/;

export type Platform = (typeof PLATFORMS)[number];
export type ReleaseFile = { name: string; version: string; sha256: string };

export function thisPlatform(): Platform {
  return `${process.platform}-${process.arch}` as Platform;
}

export function releaseFileName(version: string, flavour: Platform | "npm"): string {
  return flavour === "npm" ? `overkit-${version}.tgz` : `overkit-${version}-${flavour}.tar.gz`;
}

export function newestListed(checksums: string, flavour: Platform | "npm"): ReleaseFile | undefined {
  const files = checksums.split("\n").flatMap((line): ReleaseFile[] => {
    const [, sha256 = "", name = ""] = /^([\da-f]{64}) [ *](\S+)\s*$/i.exec(line) ?? [];
    const version = VERSION.exec(name.replace(`-${flavour}.tar.gz`, "").replace(/\.tgz$/, ""))?.[0];
    return version && name === releaseFileName(version, flavour)
      ? [{ name, version, sha256: sha256.toLowerCase() }]
      : [];
  });
  return files.sort((one, other) => Bun.semver.order(other.version, one.version))[0];
}

export async function sha256Of(path: string): Promise<string> {
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const chunk of Bun.file(path).stream()) hasher.update(chunk);
  return hasher.digest("hex");
}
