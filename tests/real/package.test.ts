import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { openPhone } from '../support/phone.ts';
import { projectRoot, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

// Each install may have to compile SQLite, and one from git does so twice.
const INSTALL_MS = 30 * 60_000;

// The settings that `npm test` exports would point these installs back at this checkout.
const ownSettings = /^npm_(package|lifecycle|command|config_(local_prefix|prefix|allow_scripts))/i;
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ownSettings.test(name))),
  // Unoptimised, SQLite compiles in a fraction of the time.
  CFLAGS: '-O0',
  CXXFLAGS: '-O0',
};
const npm = async (cwd, ...args) => (await promisify(execFile)('npm', args, { cwd, env })).stdout;

async function installAndGoRound(source: string) {
  const folder = tempDir();
  writeFileSync(join(folder, 'package.json'), '{}');
  await npm(folder, 'install', '--no-audit', '--no-fund', source);
  expect(readdirSync(join(folder, 'node_modules/nod-approvals')).sort()).toEqual([
    'LICENSE',
    'README.md',
    'dist',
    'package.json',
  ]);
  expect(await npm(folder, 'exec', '--no', '--', 'nod', '--version')).toBe(`${version}\n`);

  const relay = await startRelay({ program: [join(folder, 'node_modules/.bin/nod')] });
  const { page } = await openPhone(relay);
  const asking = relay.nod('ask', 'Deploy?');
  await page.getByRole('button', { name: 'Approve' }).click();
  expect((await asking).code).toBe(0);
}

test('the packed package, installed in an empty folder, runs the round trip', {
  timeout: INSTALL_MS,
}, async () => {
  const folder = tempDir();
  await npm(projectRoot, 'pack', '--pack-destination', folder);
  await installAndGoRound(join(folder, `nod-approvals-${version}.tgz`));
});

test('an install from a git URL builds itself and runs the round trip', { timeout: INSTALL_MS }, async () => {
  await installAndGoRound(`git+${pathToFileURL(projectRoot)}`);
});
