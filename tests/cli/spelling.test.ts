import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtNod, projectRoot, runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

function folderWith(links: Record<string, string>) {
  const folder = tempDir();
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  return folder;
}

const node = process.execPath;
const quotedIn = (text: string) => /"(.*)"/.exec(text)[1];

function anotherNod() {
  const file = join(tempDir(), 'nod');
  writeFileSync(file, '', { mode: 0o755 });
  return file;
}

test.for([
  ['on PATH', () => ({ PATH: folderWith({ node, nod: builtNod }) }), /^nod serve$/],
  [
    'behind another nod',
    () => ({ PATH: folderWith({ node, nod: anotherNod() }) }),
    /^node .*nod\.js'? serve$/,
  ],
  [
    "only on npx's PATH",
    () => ({ PATH: `${folderWith({ nod: builtNod })}:/npm/node-gyp-bin:${folderWith({ node })}` }),
    /^node .*nod\.js'? serve$/,
  ],
  ['in a checkout', () => ({ PATH: folderWith({ node }), INIT_CWD: projectRoot }), /^npm run nod -- serve$/],
  ['behind a wrapper', () => ({ NOD_COMMAND: 'docker exec box nod' }), /^docker exec box nod serve$/],
] as const)('a message quotes the command for a nod that is %s', async ([, env, expected]) => {
  const { stderr } = await runNod(['devices'], { env: { NOD_COMMAND: '', INIT_CWD: '', ...env() } });
  expect(quotedIn(stderr)).toMatch(expected);
});

test("a quoted command works as it stands, also from the relay's errors, and other text is left alone", async () => {
  const env = { NOD_COMMAND: '', INIT_CWD: '', PATH: folderWith({}) };
  const relay = await startRelay({ env, dataDir: join(tempDir(), "Jo's $data") });
  const command = quotedIn((await relay.nod('devices')).stdout);
  expect(execFileSync('/bin/sh', ['-c', command], { env, encoding: 'utf8' })).toContain('one use');
  expect((await relay.nod('doctor')).stdout).toContain(`Run "${command}"`);

  const typed = 'Run "nod pair" now';
  await relay.nod('notify', typed);
  expect((await relay.nod('log')).stdout).toContain(typed);
  expect((await relay.nod('devices', 'revoke', 'nod pair')).stderr).not.toContain('nod.js');
});
