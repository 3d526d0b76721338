import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { afterTest } from '../support/cleanup.ts';
import { freePort } from '../support/free-port.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { findNode, howToInstallNode, newcomer } from '../support/nodes.ts';
import { openPhone } from '../support/phone.ts';
import { projectRoot } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';
import { tempDir } from '../support/temp.ts';

const slow = { timeout: 10 * 60_000 };
const [node20, node24] = [findNode(20), findNode(24)];
type Newcomer = ReturnType<typeof newcomer>;

function pack() {
  const folder = tempDir();
  execFileSync('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: projectRoot });
  return join(folder, `nod-approvals-${version}.tgz`);
}

/** The second step, `nod serve`, and then what it leads to: the link that it prints, and an approval. */
async function firstApproval({ env, home, run }: Newcomer) {
  const relay = spawn('nod', ['serve'], { cwd: home, env: { ...env, NOD_PORT: `${await freePort()}` } });
  const ended = once(relay, 'close');
  afterTest(() => relay.kill('SIGKILL') && ended);
  let printed = '';
  for (const stream of [relay.stdout, relay.stderr]) stream.on('data', (text) => (printed += text));
  await expect.poll(() => printed).toMatch(/Link {2}\S+\n/);
  const link = /Link {2}(\S+)/.exec(printed)[1];
  const phone = await openPhone({ url: new URL(link).origin, paired: [] }, { paired: false });
  await phone.pair(link);
  const asking = run('nod', 'ask', 'Deploy?');
  await phone.tap('Deploy?', 'Approve');
  await asking;
  relay.kill();
  await ended;
}

if (!node24) skipLoudly('installs on Node 24', howToInstallNode(24));
else {
  test.for([
    ['the package', pack],
    ['a git URL', () => `git+${pathToFileURL(projectRoot)}`],
  ] as const)('on Node 24, %s gives the first approval in two steps', slow, async ([, source]) => {
    const user = newcomer(node24);
    await user.run('npm', 'install', '--global', source());
    expect(readdirSync(user.installed).sort()).toEqual([
      'LICENSE',
      'README.md',
      'dist',
      'node_modules',
      'package.json',
      'scripts',
    ]);
    expect((await user.run('nod', 'task').catch((error) => error)).stderr).toContain('"nod serve"');
    await firstApproval(user);
  });
}

/** Stands in for better-sqlite3's releases on GitHub, with the binary that this checkout's set-up got. */
async function releases(node: string) {
  execFileSync(node, ['scripts/sqlite.js'], { cwd: projectRoot });
  const cwd = join(projectRoot, 'node_modules/.sqlite-115/node_modules/better-sqlite3');
  const archive = execFileSync('tar', ['-czf', '-', 'build/Release/better_sqlite3.node'], {
    cwd,
    maxBuffer: 2 ** 26,
  });
  const host = { isReachable: false, url: '' };
  const server = await loopbackServer((request, response) => {
    const isThere = host.isReachable && request.url.includes('/better-sqlite3-v12.9.0-node-v115-');
    response.writeHead(isThere ? 200 : 404).end(isThere ? archive : undefined);
  });
  host.url = server.url;
  return host;
}

if (!node20 || !node24) skipLoudly('installs on Node 20', `${howToInstallNode(20)}; and the same for 24`);
else {
  test(
    'Node 20 takes a prebuilt SQLite or names the fix, and its data moves to 24 and back',
    slow,
    async () => {
      const [host, packed] = [await releases(node20), pack()];
      // A cache of its own, since a fetched binary is kept there.
      const settings = { npm_config_better_sqlite3_binary_host: host.url, npm_config_cache: tempDir() };
      const user = newcomer(node20, settings);
      await expect(user.run('npm', 'install', '--global', packed)).rejects.toThrow('Use Node 22.14 or later');

      host.isReachable = true;
      await user.run('npm', 'install', '--global', '--ignore-scripts', packed);
      const script = join(user.installed, 'scripts/sqlite.js');
      await expect(user.run('nod', 'serve')).rejects.toThrow(`run: node "${script}"`);
      await user.run('node', script);
      await firstApproval(user);

      const upgraded = newcomer(node24, { NOD_DATA: join(user.home, '.local/state/nod') });
      await upgraded.run(node24, script);
      const nod = join(user.installed, 'dist/relay/nod.js');
      await upgraded.run(node24, nod, 'backup', join(user.home, 'from-24.db'));
      expect((await upgraded.run(node24, nod, 'log')).stdout).toContain('Deploy?');
      await user.run('nod', 'restore', 'from-24.db');
      expect((await user.run('nod', 'log')).stdout).toContain('Deploy?');
    },
  );
}
