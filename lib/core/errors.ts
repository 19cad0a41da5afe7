/** The `error.type` of `--json` output. The names are claude-swap's, which scripts test for. */
export type ErrorType =
  | "UsageError"
  | "ValidationError"
  | "AccountNotFoundError"
  | "ConfigError"
  | "CredentialError"
  | "SwitchError"
  | "LockError"
  | "ClaudeCodeLockTimeout"
  | "MigrationError"
  | "StorageError"
  | "ProcessError";

/** A failure that the user can act on: what failed, on which value, and how to fix it. */
export class KitError extends Error {
  constructor(
    readonly type: ErrorType,
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

export function notUtf8(type: ErrorType, what: string): KitError {
  return new KitError(type, `${what} is not UTF-8 text.`, "Save it as UTF-8, and try again.");
}

const STORAGE_FIXES: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space and try again.",
  EDQUOT: "The disk quota is used up. Free some space and try again.",
  EFBIG: "Files are limited in size here. Raise the limit (ulimit -f) and try again.",
  SQLITE_FULL: "The disk is full. Free some space and try again.",
  EROFS: "That folder is read-only. Make it writable and try again.",
  EIO: "The disk reported a fault. Check it, and try again.",
  EBUSY: "A file that is mounted on its own, as in a container, cannot be replaced. Mount its folder instead.",
  EACCES: "Check the owner and permissions of that path, and try again.",
  EPERM: "Check the owner and permissions of that path, and try again.",
  SQLITE_READONLY: "Make overkit's data folder writable and try again.",
  SQLITE_CANTOPEN: "Check that overkit's data folder is writable and its disk has space, and try again.",
  SQLITE_IOERR: "The disk with overkit's data folder is full or failing. Free some space and try again.",
  SQLITE_BUSY: "Another overkit command is holding its database. Try again.",
};

export function errorCode(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code ?? "");
}

/** The result of `work`, or undefined if it fails with one of these codes. Any other error is thrown. */
export function unlessCode<T>(codes: string[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!codes.includes(errorCode(error))) throw error;
  }
}

/** The result of `work`, or undefined if it fails in any way. */
export function unlessItFails<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Adds the path to the error's message, which neither a failed write nor SQLite includes. */
export function namingFile(error: unknown, path: string): unknown {
  if (error instanceof Error && errorCode(error)) {
    error.message = `Could not write to ${path}: ${error.message.replace(/^(E[A-Z]+: [^,]*),.*/s, "$1")}`;
  }
  return error;
}

/** The error as something to tell the user, or nothing when it is a bug in overkit. */
export function expectedError(error: unknown): KitError | undefined {
  if (error instanceof KitError) return error;
  // SQLite's extended codes add a suffix, as in SQLITE_IOERR_WRITE.
  const fix = STORAGE_FIXES[errorCode(error).split("_", 2).join("_")];
  return fix ? new KitError("StorageError", `${(error as Error).message}.`, fix) : undefined;
}

/** The error for people, with the fix if there is one. After several lines, such as a table, the fix gets its own. */
export function describeError(error: unknown): string {
  const expected = expectedError(error);
  if (expected?.fix) return [expected.message, expected.fix].join(expected.message.includes("\n") ? "\n" : " ");
  return error instanceof Error ? error.message : String(error);
}

/** An expected error in words. Any other is a bug, and is thrown again. */
export function describeExpected(error: unknown): string {
  if (!expectedError(error)) throw error;
  return describeError(error);
}
