import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';

const REPLY_MS = 10_000;

const Service = z.object({ url: z.string(), pid: z.number(), password: z.string() });
export type Service = z.infer<typeof Service>;

/** How to reach OpenCode 2's background server, if that is this process. A `--standalone` one publishes nothing. */
export function serviceOf(pid: number): Service | undefined {
  const folder = join(process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state'), 'opencode');
  try {
    // Each release channel has its own.
    return readdirSync(folder)
      .filter((name) => /^service.*\.json$/.test(name))
      .map((name) => Service.safeParse(JSON.parse(readFileSync(join(folder, name), 'utf8'))).data)
      .find((service) => service?.pid === pid);
  } catch {
    return undefined;
  }
}

export async function callService({ url, password }: Service, method: string, path: string, body?: object) {
  const authorization = `Basic ${Buffer.from(`opencode:${password}`).toString('base64')}`;
  const response = await fetch(new URL(path, url), {
    method,
    headers: { authorization, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(REPLY_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.ok;
}
