import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { findProgram } from './find-program.ts';
import { freePort } from './free-port.ts';
import { chosenProgram, startServer } from './outside-program.ts';
import { tempDir } from './temp.ts';

const CACHED = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nod', 'ntfy');
const PATIENCE_MS = 20_000;

export const NTFY_LOGIN = { user: 'nod', password: 'test pass:w@rd' };

export const HOW_TO_INSTALL_NTFY = `micromamba create -y -p ${CACHED} -c conda-forge ntfy, or set NOD_TEST_NTFY`;

export const findNtfy = () =>
  chosenProgram('NOD_TEST_NTFY') ?? findProgram('ntfy') ?? [join(CACHED, 'bin', 'ntfy')].find(existsSync);

export interface NtfyAction {
  action: string;
  label: string;
  url: string;
  method?: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface NtfyMessage {
  sequence_id?: string;
  title?: string;
  message: string;
  encoding?: 'base64';
  priority?: number;
  click?: string;
  actions?: NtfyAction[];
}

/** Does what the ntfy app does when a person presses an `http` button. */
export const pressButton = ({ url, method = 'POST', headers, body }: NtfyAction) =>
  fetch(url, { method, headers, body });

/** ntfy logs that it is listening just before it does. */
async function untilHealthy(url: string) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  while (!(await fetch(`${url}/v1/health`, { signal }).catch(() => undefined))?.ok)
    await pause(10, null, { signal });
}

function issueToken(program: string, config: string) {
  const run = (command: string, ...args: string[]) =>
    execFileSync(program, [command, '--config', config, ...args], {
      env: { NTFY_PASSWORD: NTFY_LOGIN.password },
      encoding: 'utf8',
    });
  run('user', 'add', '--role=admin', NTFY_LOGIN.user);
  return /tk_\w+/.exec(run('token', 'add', NTFY_LOGIN.user))[0];
}

/** A real ntfy server on loopback. It ends with the test; a script calls `stop`. `settings` go in its server.yml. */
export async function startNtfy({ needsToken = false, settings = {} } = {}) {
  const program = findNtfy();
  if (!program) throw new Error(`No ntfy found: ${HOW_TO_INSTALL_NTFY}`);
  const home = tempDir();
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const config = join(home, 'server.yml');
  writeFileSync(
    config,
    JSON.stringify({
      'listen-http': address,
      'base-url': url,
      'cache-file': join(home, 'cache.db'),
      // Reading a topic counts as a request, and a test reads many times a second.
      'visitor-request-limit-exempt-hosts': '127.0.0.1',
      ...(needsToken && { 'auth-file': join(home, 'auth.db'), 'auth-default-access': 'deny-all' }),
      ...settings,
    }),
  );
  let running: { stop(): Promise<void> };
  async function start({ keepCache = true } = {}) {
    if (!keepCache)
      for (const end of ['', '-wal', '-shm']) rmSync(join(home, `cache.db${end}`), { force: true });
    running = await startServer(program, ['serve', '--config', config], { home, ready: /Listening on/ });
    await untilHealthy(url);
  }
  await start();
  const token = needsToken ? issueToken(program, config) : undefined;

  /** Everything published to a topic so far, oldest first. */
  async function messages(topicUrl: string): Promise<NtfyMessage[]> {
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await fetch(`${topicUrl}/json?poll=1`, { headers });
    const text = await response.text();
    if (!response.ok) throw new Error(`ntfy answered ${response.status}: ${text}`);
    return text.split('\n').flatMap((line) => (line ? JSON.parse(line) : []));
  }

  const access = (...rule: string[]) =>
    execFileSync(program, ['access', '--config', config, ...rule], { env: {} });

  return { url, token, messages, access, start, stop: () => running.stop() };
}

export type Ntfy = Awaited<ReturnType<typeof startNtfy>>;
