import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { builtNod, runNod } from '../relay-process.ts';
import { tempDir } from '../temp.ts';
import { sharedFiles } from './edge.js';

export const TAILNET_NAME = 'laptop.tailnet.test';

const WORKING = {
  daemon: true,
  backend: 'Running',
  name: TAILNET_NAME,
  caps: ['https', 'funnel'],
  operator: true,
  config: {},
  online: true,
};

/** A folder to use as the whole PATH, with stand-ins for `programs`. */
export function installStandIns(state = {}, programs = ['tailscale', 'cloudflared']) {
  const folder = tempDir();
  const files = sharedFiles(folder);
  const set = (changes = {}) => files.write('state', { ...WORKING, ...changes });
  set(state);
  for (const name of programs) {
    const script = join(import.meta.dirname, `${name}.js`);
    writeFileSync(
      join(folder, name),
      `#!/bin/sh\nexec "${process.execPath}" "${script}" "${folder}" "$@"\n`,
      {
        mode: 0o755,
      },
    );
  }
  const data = tempDir();
  const program = ['--import', pathToFileURL(join(import.meta.dirname, 'preload.js')).href, builtNod];
  const direct = { https_proxy: '', HTTPS_PROXY: '' };
  const nod = (args: string[], env = {}) =>
    runNod([...args, '--data', data], {
      program,
      env: { PATH: folder, STAND_INS: folder, ...direct, ...env },
    });
  return {
    folder,
    data,
    set,
    nod,
    serve: (args: string[] = [], env = {}) => nod(['serve', '--port', '0', ...args], env),
    live: () => files.read('live'),
    /** As `tailscale serve reset` does: the entry goes, and its command stays. */
    reset: () => files.remove('live'),
    /** Where a phone comes in. */
    edge: () => `http://127.0.0.1:${files.read('live').port}`,
  };
}
