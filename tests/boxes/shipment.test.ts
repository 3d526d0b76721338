import { expect, test } from 'vitest';
import { shipmentOf } from '../../server-push-relay/boxes/changes/shipment.ts';
import { counted, repository } from '../support/repository.ts';
import { tempDir } from '../support/temp.ts';

/** One commit that is not pushed, and a file each that is staged, edited, deleted and new. */
function busy() {
  const repo = repository({ 'staged.txt': 's\n', 'src/edited.txt': 'e\n', 'deleted.txt': 'd\n' });
  const remote = tempDir();
  repo.sh(`git init -q --bare --template= ${remote}; git remote add origin ${remote}; git push -qu origin main
    echo ahead > ahead.txt; git add .; git commit -qm ahead
    echo one >> staged.txt; git add .; echo two >> staged.txt; echo E > src/edited.txt; rm deleted.txt; echo n > src/new.txt`);
  const numstat = (from, to) =>
    repo.sh(`git diff --numstat ${from} ${to}`).replaceAll('\t', ' ').split('\n').filter(Boolean);
  return { ...repo, numstat };
}

const MESSAGE = `"$(cat <<'EOF'\nFix it; don't push\n\nCo-Authored-By: A <a@example.com>\nEOF\n)"`;

test.each([
  'git commit -m "Fix it!"',
  'git commit -qam x',
  `git add -A && git commit -m ${MESSAGE} && git status`,
  'git status; git add src/new.txt deleted.txt\ngit commit -m x 2>&1 | tail -3',
  'cd src && git add . && git commit --message=x',
  "git add -u 'src/*.txt' && git commit -m x",
  'git commit --amend --no-edit',
  `/bin/bash -lc 'git add . && git commit -m x'`,
])('a card counts what this commits: %s', async (command) => {
  const { root, sh, numstat, everything } = busy();
  const before = everything();
  const { shipment, shipmentDiff } = await shipmentOf(command, root);
  expect(everything()).toEqual(before);
  sh(command.replace('-lc', '-c'));
  expect(shipment).toMatchObject({ action: 'commit', to: 'main' });
  expect(counted(shipment)).toEqual(numstat('HEAD^', 'HEAD'));
  expect(shipmentDiff.diff.trim()).toBe(sh('git diff HEAD^ HEAD'));
});

test.each([
  ['git push', 'origin/main'],
  ['git commit -am x && git push origin HEAD', 'origin/main'],
  ['git checkout -b fix && git add -A && git commit -m x && git push -u origin fix', 'origin/fix'],
])('a card counts what this pushes: %s', async (command, to) => {
  const { root, sh, numstat } = busy();
  const had = sh('git rev-parse origin/main');
  const { shipment } = await shipmentOf(command, root);
  sh(command);
  expect(shipment).toMatchObject({
    action: 'push',
    to,
    commits: Number(sh(`git rev-list --count ${had}..${to}`)),
  });
  expect(counted(shipment)).toEqual(numstat(had, to));
});

test('a first commit, and its first push, take every file', async () => {
  const { root, sh } = repository();
  sh(`echo a > a.txt; git remote add origin ${tempDir()}`);
  for (const command of [
    'git add . && git commit -m x',
    'git add . && git commit -m x && git push -u origin main',
  ])
    expect(counted((await shipmentOf(command, root)).shipment)).toEqual(['1 0 a.txt']);
});

test('there are no counts where they could be wrong', async () => {
  const { root, sh } = busy();
  for (const command of [
    'npm run format && git commit -am x',
    'echo commit && (cat <staged.txt >y.txt) && git add -A && git commit -m x',
    'echo x > y.txt && git add -A && git commit -m x',
    'git add src/*.txt && git commit -m x',
    'git add missing.txt && git commit -m x',
    'git add -f out.log && git commit -m x',
    'git add -A || git commit -m x',
    'git add -A & git commit -m x',
    'git commit -m x staged.txt',
    'git commit -m $WORDS',
    'git commit -am "$(touch y)"',
    'git commit --dry-run',
    'git commit -m x && git commit -am y',
    'git commit -m x && ./release.sh && git push',
    'git commit -m x && sh -c "git add -A; git commit -m y"',
    'git -C .. commit -m x',
    'GIT_INDEX_FILE=other git commit -m x',
    '(cd src && git commit -m x)',
    'cd ~ && git commit -m x',
    'git log --grep commit',
    'echo git commit',
    'git push --all',
    'git checkout -b lone && git push',
    'git push origin main:other',
    'git push origin :main',
    'git push elsewhere main',
    'git commit --amend --no-edit && git push -f',
  ])
    expect([command, await shipmentOf(command, root)]).toEqual([command, undefined]);
  sh('git push -q; git commit -q --amend -m rewritten');
  expect(await shipmentOf('git push --force', root)).toBeUndefined();
});
