import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { ofetch } from "ofetch";
import { errorCode, KitError } from "../../core/errors.ts";
import { MINUTE } from "../../core/time.ts";
import { isWebAddress, refusal, requireEncrypted } from "./source.ts";

export type Limits = { maxMiB: number; minutes: number };

/** Copies a file or URL to `into`, so that what is verified cannot change before it is used. */
export async function download(from: string, into: string, { maxMiB, minutes }: Limits): Promise<void> {
  async function* limited(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > maxMiB * 1024 * 1024) throw refusal(from, `is over the limit of ${maxMiB} MiB`);
      yield chunk;
    }
  }
  try {
    const chunks = isWebAddress(from) ? await request(from, minutes) : Bun.file(from).stream();
    await pipeline(limited(chunks), createWriteStream(into));
  } catch (error) {
    if (error instanceof KitError || errorCode(error) === "ENOSPC") throw error;
    throw refusal(from, `could not be read (${errorCode(error) === "ENOENT" ? "no such file" : "no answer"})`);
  }
}

async function request(url: string, minutes: number): Promise<AsyncIterable<Uint8Array>> {
  const signal = AbortSignal.timeout(minutes * MINUTE);
  const response = await ofetch.raw(url, { responseType: "stream", retry: 0, ignoreResponseError: true, signal });
  requireEncrypted(response.url);
  if (!response.ok || !response.body) throw refusal(url, `answered with status ${response.status}`);
  return response.body;
}
