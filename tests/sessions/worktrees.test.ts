import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { startAcpRig } from '../support/acp/rig.ts';
import { tempDir } from '../support/temp.ts';

const git = (cwd: string, ...words: string[]) =>
  execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
const write = (folder: string, name: string, text = 'new\n') => writeFileSync(join(folder, name), text);
const commit = (cwd: string) => git(cwd, 'commit', '--allow-empty', '-qm', randomUUID());

async function inRepository(workspace = '.') {
  const repo = join(realpathSync(tempDir()), 'shop');
  mkdirSync(join(repo, 'web'), { recursive: true });
  write(repo, '.gitignore', '.env\n');
  write(repo, 'web/app.txt', 'old\n');
  git(repo, 'init', '-qb', 'main');
  git(repo, 'add', '.');
  commit(repo);
  const rig = await startAcpRig('claude', { request: { workspace: join(repo, workspace) } });
  const phone = rig.pair();
  const api = (method: string, path: string, body?: object) =>
    phone.api(method, `/api/boxes/${rig.boxId}${path}`, body);
  const post = (goal: string, more = {}) =>
    api('POST', '/sessions', { requestId: randomUUID(), goal, worktree: true, ...more });
  return {
    ...{ repo, rig, api, post },
    async start(more = {}) {
      const { session } = (await post('Fix the Menü', more)).body;
      await rig.ended(session);
      return session;
    },
    prompt: ({ id }, text: string) =>
      api('POST', `/sessions/${id}/prompt`, { requestId: randomUUID(), text }),
    archive: async ({ id }) =>
      (await api('PUT', `/sessions/${id}/archived`, { archived: true })).body.session,
    offer: async (folder = '') => (await api('GET', `/worktree?${new URLSearchParams({ folder })}`)).body,
    traces: () => [
      ...readdirSync(join(repo, '..')).filter((name) => name !== 'shop'),
      ...git(repo, 'branch', '--list', 'nod-*').split('\n').filter(Boolean),
      ...git(repo, 'worktree', 'list').split('\n').slice(1),
    ],
  };
}

test('a session works apart, in the same subfolder, as the same project, and also after a restart', async () => {
  const { repo, rig, start } = await inRepository();
  const session = await start({ folder: ' web/ ' });
  const { path, branch } = session.worktree;
  expect([session.folder, session.worktree.origin]).toEqual([join(path, 'web'), join(repo, 'web')]);
  expect(git(path, 'branch', '--show-current')).toBe(branch);
  expect(branch).toMatch(/^nod-fix-the-menu-/);

  await rig.restart();
  await rig.relay.sessions.prompt(
    session,
    { requestId: randomUUID(), text: `write app.txt mine then write ${repo}/web/app.txt theirs` },
    'Pixel',
  );
  const own = await rig.card(session);
  expect(own).toMatchObject({ subject: 'web/app.txt', risks: [] });
  expect(basename(own.folder)).toBe('shop');
  await rig.answer(own, 'allow', { remember: 'edits' });
  expect((await rig.card(session)).risks).toContain('outside_workspace');
  expect(readFileSync(join(path, 'web/app.txt'), 'utf8')).toBe('mine');
  expect(git(repo, 'status', '--porcelain', '--ignored')).toBe('');
});

test('a workspace inside the checkout is no wider in the worktree', async () => {
  const { rig, post } = await inRepository('web');
  const { session } = (await post('write ../top.txt hi')).body;
  expect(session.folder).toBe(join(session.worktree.path, 'web'));
  expect((await rig.card(session)).risks).toContain('outside_workspace');
});

test('a repeated start makes one worktree, and runs no hook', async () => {
  const { repo, post } = await inRepository();
  for (const hook of ['post-checkout', 'reference-transaction', 'post-index-change'])
    writeFileSync(join(repo, '.git/hooks', hook), `#!/bin/sh\ntouch '${repo}/ran'\n`, { mode: 0o755 });
  const again = () => post('one', { requestId: 'the-same-request' });
  const replies = [...(await Promise.all([again(), again()])), await again()];
  expect(new Set(replies.map(({ body }) => body.session.folder)).size).toBe(1);
  expect([readdirSync(`${repo}.worktrees`).length, existsSync(join(repo, 'ran'))]).toEqual([1, false]);
});

test('a start that fails leaves nothing, whether git, the agent or the prompt is refused', async () => {
  const { repo, post, traces } = await inRepository();
  expect((await post('one', { mode: 'nonesuch' })).body.error.message).toContain('no such mode');
  expect((await post('/config theme dark')).status).toBeGreaterThanOrEqual(400);
  write(repo, '.git/info/attributes', '*.txt filter=broken\n');
  git(repo, 'config', 'filter.broken.smudge', 'false');
  git(repo, 'config', 'filter.broken.required', 'true');
  expect((await post('one')).body.error.message).toContain('could not be made');
  expect(traces()).toEqual([]);
});

test('it is offered only where it can work, and says why not', async () => {
  const { repo, post, offer, traces } = await inRepository('..');
  mkdirSync(join(repo, 'scratch'));
  git(join(repo, '..'), 'init', '-q', 'empty');
  const problems = {
    '': 'no git repository',
    'shop/scratch': 'is committed',
    empty: 'is committed',
    '/': 'outside',
  };
  for (const [folder, why] of Object.entries(problems)) {
    expect((await offer(folder)).problem).toContain(why);
    expect((await post('one', { folder })).body.error.message).toContain(why);
  }
  expect([await offer('shop'), traces()]).toEqual([{ problem: null, sharedWith: [] }, ['empty']]);
});

test('a checkout is shared with the live sessions in it, of any box on this machine', async () => {
  const { repo, rig, start, offer, archive } = await inRepository();
  await start();
  const terminal = (id: string, host: string) =>
    rig.relay.sessions.directory.update(
      { boxId: 'claude', id },
      { agent: 'claude', host, folder: repo, live: true },
    );
  terminal('far', `not-${hostname()}`);
  expect((await offer()).sharedWith).toEqual([]);
  const plain = await start({ worktree: false, folder: 'web' });
  terminal('near', hostname());
  const ids = async () => (await offer()).sharedWith.map(({ id }) => id);
  expect(await ids()).toEqual([plain.id, 'near']);
  await archive(plain);
  expect(await ids()).toEqual(['near']);
});

test('archiving removes one whose work is merged, and the next prompt makes it again', async () => {
  const { repo, rig, start, archive, prompt, traces } = await inRepository();
  const session = await start();
  write(session.folder, 'web/app.txt');
  git(session.folder, 'commit', '-qam', 'Work');
  expect((await archive(session)).worktree.kept).toEqual(['commits']);
  git(repo, 'merge', '-q', session.worktree.branch);
  expect((await archive(session)).worktree).toEqual({ ...session.worktree, removed: true });
  expect([traces(), rig.processes.running()]).toEqual([[], []]);

  await prompt(session, 'two');
  expect(await rig.ended(session, 2)).toMatchObject({ status: 'answered' });
  expect(rig.session(session).worktree).toEqual(session.worktree);
  expect(readFileSync(join(session.folder, 'web/app.txt'), 'utf8')).toBe('new\n');
});

test('one that was deleted by hand comes back with its commits, also for a prompt that meets an archiving', async () => {
  const { repo, rig, start, archive, prompt } = await inRepository();
  const session = await start();
  commit(session.folder);
  const head = git(session.folder, 'rev-parse', 'HEAD');
  rmSync(`${repo}.worktrees`, { recursive: true });
  await prompt(session, 'two');
  await rig.ended(session, 2);
  expect(git(session.folder, 'rev-parse', 'HEAD')).toBe(head);

  git(repo, 'merge', '-q', head);
  await Promise.all([archive(session), prompt(session, 'write late.txt hi')]);
  await rig.answer(await rig.card(session), 'allow');
  await rig.ended(session, 3);
  expect(git(session.folder, 'status', '--porcelain')).toBe('?? late.txt');
});

test.each<[string, string, (folder: string, scene) => unknown]>([
  ['an edit', 'uncommitted', (folder) => write(folder, 'web/app.txt')],
  [
    'an edit that git assumes away',
    'uncommitted',
    (folder) => {
      git(folder, 'update-index', '--assume-unchanged', 'web/app.txt');
      write(folder, 'web/app.txt');
    },
  ],
  [
    'a file in a submodule that is not set up',
    'uncommitted',
    (folder, { repo }) => {
      mkdirSync(join(folder, 'lib'));
      git(folder, 'update-index', '--add', '--cacheinfo', `160000,${git(folder, 'rev-parse', 'HEAD')},lib`);
      commit(folder);
      git(repo, 'branch', 'copy', git(folder, 'rev-parse', 'HEAD'));
      write(folder, 'lib/notes.txt');
    },
  ],
  [
    'a new file that the settings hide',
    'untracked',
    (folder) => {
      git(folder, 'config', 'status.showUntrackedFiles', 'no');
      write(folder, 'notes.txt');
    },
  ],
  ['.env', 'ignored', (folder) => write(folder, '.env')],
  [
    'a commit on a branch of the agent’s',
    'commits',
    (folder) => [git(folder, 'switch', '-qc', 'own'), commit(folder)],
  ],
  [
    'a commit that was left on a detached head',
    'commits',
    (folder) => [git(folder, 'switch', '-qd'), commit(folder), git(folder, 'switch', '-q', '-')],
  ],
  ['a detached head', 'detached', (folder) => git(folder, 'switch', '-qd')],
  ['a lock', 'unknown', (folder) => git(folder, 'worktree', 'lock', folder)],
  [
    'a terminal',
    'in_use',
    (folder, { rig }) =>
      rig.relay.sessions.directory.update(
        { boxId: 'claude', id: 'near' },
        { agent: 'claude', folder, live: true },
      ),
  ],
  [
    'a background job',
    'in_use',
    async (_folder, { rig, prompt, session }) => {
      await prompt(session, 'jobs server');
      await rig.ended(session, 2);
    },
  ],
])('archiving keeps a worktree with %s', async (_what, why, leave) => {
  const scene = await inRepository();
  const session = await scene.start();
  await leave(session.folder, { ...scene, session });
  const { archived, worktree } = await scene.archive(session);
  expect([archived, worktree]).toEqual([true, { ...session.worktree, kept: [why] }]);
  expect(existsSync(join(session.folder, 'web/app.txt'))).toBe(true);
});

test('a repository around the checkout does not see the worktree', async () => {
  const { repo, start, archive, traces } = await inRepository();
  git(join(repo, '..'), 'init', '-q');
  const session = await start();
  expect(git(join(repo, '..'), 'status', '--porcelain')).toBe('?? shop/');
  await archive(session);
  expect(traces()).toEqual(['.git']);
});
