import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtNod, runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

function newUser(settings?: string) {
  const home = tempDir();
  const file = join(home, '.claude/settings.json');
  mkdirSync(join(home, '.claude'));
  if (settings) writeFileSync(file, settings);
  const nod = (args: string[], env = {}) => runNod(args, { env: { HOME: home, ...env } });
  return { home, file, nod, settings: () => readFileSync(file, 'utf8') };
}

const MINE = '{\n  // Mine.\n  "model": "opus"\n}\n';

test('connect says what it changed, is safe to repeat, shows in the list and is undone by --remove', async () => {
  const { home, file, nod, settings } = newUser();
  writeFileSync(join(home, 'dotfile'), MINE);
  symlinkSync(join(home, 'dotfile'), file);
  const first = await nod(['connect', 'Claude', 'Code']);
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining(file) });
  expect(first.stdout).toContain('No relay is running');
  const connected = settings();
  expect(connected).toContain(`${builtNod} hook claude --data ${home}`);
  expect((await nod(['connect', 'claude'])).stdout).toContain('nothing was changed');
  expect(settings()).toBe(connected);
  expect((await nod(['connect'])).stdout).toMatch(/^claude +\w+ +yes, to .*\ncodex +\w+ +no: /m);
  await nod(['connect', 'claude', '--remove']);
  expect([settings(), lstatSync(file).isSymbolicLink()]).toEqual([MINE, true]);
});

test('connect says where conversations go, an opt-out lasts, and doctor tells of one connected earlier', async () => {
  const { file, nod, settings } = newUser(MINE);
  expect((await nod(['connect', 'claude'])).stdout).toMatch(
    /conversations will go to the relay.*--no-conversation/,
  );
  expect(settings()).toContain(' --conversation');
  await nod(['connect', 'claude', '--no-conversation']);
  expect((await nod(['connect', 'claude'])).stdout).toContain('conversations stay on this machine');
  expect((await nod(['doctor'])).stdout).toMatch(/ok +Claude Code keeps its conversations/);
  writeFileSync(file, settings().replaceAll(' --no-conversation', ''));
  expect((await nod(['doctor'])).stdout).toMatch(
    /warn +Claude Code was connected by an earlier Nod.*\n.*connect claude/,
  );
});

test('settings that cannot be parsed are left alone, and Gemini CLI is pointed to the ACP box', async () => {
  const { nod, settings } = newUser('{ "model": opus }');
  const [broken, gemini] = await Promise.all([nod(['connect', 'claude']), nod(['connect', 'gemini'])]);
  expect(broken).toMatchObject({ code: 2, stderr: expect.stringMatching(/line 1.*left as it is/) });
  expect(settings()).toBe('{ "model": opus }');
  expect(gemini).toMatchObject({ code: 2, stderr: expect.stringContaining('nod box add --acp gemini') });
});

test('with --relay the token is checked and kept out of the settings, and doctor follows the connection', async () => {
  const relay = await startRelay();
  const token = (await relay.nod('agent', 'add', 'server')).stdout;
  const { file, nod, settings } = newUser(MINE);
  const connect = (NOD_AGENT_TOKEN) =>
    nod(['connect', 'claude', '--relay', `${relay.url}/`], { NOD_AGENT_TOKEN });
  expect(await connect('wrong')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('wrong or revoked'),
  });
  expect(settings()).toBe(MINE);

  const kept = /agent token to (.*)/.exec((await connect(token)).stdout)[1];
  expect(settings()).not.toContain(token.trim());
  expect(statSync(kept).mode & 0o777).toBe(0o600);
  expect(await nod(['doctor'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ok +Claude Code is/),
  });

  await relay.nod('agent', 'revoke', 'server');
  expect((await nod(['doctor'])).stdout).toMatch(/fail +Claude Code cannot reach its relay\n.*revoked/);
  writeFileSync(file, settings().replaceAll(builtNod, '/moved/nod.js'));
  expect(await nod(['doctor'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('/moved/nod.js, which'),
  });
  await nod(['connect', 'claude', '--remove']);
  expect(existsSync(kept)).toBe(false);
});
