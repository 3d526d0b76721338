import { spawnSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { Risk } from '#protocol/approval.ts';
import { runsLater } from '#protocol/path-risks.ts';
import { isInside } from './files.ts';

const SEARCHED_FOLDERS = 500;
const UNSEARCHED = /(^|[\\/])(node_modules|\.git[\\/]objects|\.claude[\\/]worktrees)$/;
const MAX_LINKS = 40;
const GIT_WAIT_MS = 2_000;
const LAUNCHER_BYTES = 256 * 1024;

/** Besides git's hooks, the files whose commands run unasked. */
const LAUNCHERS = [
  ...['.envrc', '.pre-commit-config.yaml', 'lefthook.yml', '.mcp.json', '.codex/hooks.json'],
  ...['.claude/settings.json', '.claude/settings.local.json', '.gemini/settings.json'],
];

/** Such as `"Edit(notes.md)"` in an agent's settings, which names a file without running it. */
const PERMISSION_RULE = /"\w+\([^"]*\)"/g;

function orNothing<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const entriesOf = (folder: string) => orNothing(() => readdirSync(folder, { withFileTypes: true })) ?? [];

const foldersAbove = (path: string): string[] =>
  dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];

/** Also through a link to something that does not exist yet. */
function landing(path: string, links = MAX_LINKS): string {
  const real = orNothing(() => realpathSync.native(path));
  if (real || dirname(path) === path) return real ?? path;
  const entry = join(landing(dirname(path), links), basename(path));
  const target = links > 0 && orNothing(() => readlinkSync(entry));
  return target ? landing(resolve(dirname(entry), target), links - 1) : entry;
}

/** Where the links lead that have a guarded name. The folders in `first` are searched, and then the nearest. */
function linkTargets(workspace: string, first: string[]) {
  const targets: string[] = [];
  const folders = new Set([workspace, ...first]);
  const searched = new Set<string>();
  function search(folder: string, isGuarded: boolean) {
    if (searched.has(`${isGuarded} ${folder}`)) return;
    searched.add(`${isGuarded} ${folder}`);
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() && folders.size < SEARCHED_FOLDERS && !UNSEARCHED.test(path)) folders.add(path);
      if (!entry.isSymbolicLink() || !(isGuarded || runsLater(relative(workspace, path)))) continue;
      const target = landing(path);
      targets.push(target);
      if (isInside(workspace, target)) search(target, true);
    }
  }
  for (const folder of folders) search(folder, false);
  return targets;
}

/** Neither of the commands used here runs anything that a repository names. Throws when git does not reply. */
function git(repository: string, ...words: string[]) {
  const options = { cwd: repository, encoding: 'utf8', timeout: GIT_WAIT_MS, windowsHide: true } as const;
  const { stdout, error } = spawnSync('git', ['-c', 'safe.directory=*', ...words], options);
  if (error && (error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  return stdout ?? '';
}

/** A repository's hooks, and all else that git keeps for it or reads its settings from. */
function gitPaths(repository: string) {
  const [hooks, ...own] = git(repository, 'rev-parse', '--git-path', 'hooks', '--git-common-dir')
    .split('\n')
    .flatMap((path) => (path ? resolve(repository, path) : []));
  const listed = git(
    repository,
    'config',
    '--show-origin',
    '-z',
    '--get-regexp',
    '^include(if\\..*)?\\.path$',
  );
  const included = [...listed.matchAll(/file:([^\0]*)\0[^\n]*\n([^\0]*)\0/g)].map(
    ([, from = '', path = '']) => resolve(repository, dirname(from), path),
  );
  return { hooks: hooks ? [hooks] : [], others: [...own, ...included] };
}

const filesIn = (folder: string) =>
  entriesOf(folder).flatMap(({ name }) => (name.endsWith('.sample') ? [] : join(folder, name)));

function wordsIn(file: string) {
  const stats = orNothing(() => statSync(file));
  const text = stats?.isFile() && stats.size <= LAUNCHER_BYTES && orNothing(() => readFileSync(file, 'utf8'));
  return text ? text.replace(PERMISSION_RULE, '').split(/[\s'"`;&|()<>=,\\]+/) : [];
}

function isReached(files: string[], workspace: string) {
  const above = [...new Set(files.flatMap(foldersAbove))];
  const repositories = above.filter((folder) => existsSync(join(folder, '.git'))).map(gitPaths);
  const hookFolders = [...repositories.flatMap(({ hooks }) => hooks), join(workspace, '.husky')];
  const launchers = [...hookFolders.flatMap(filesIn), ...LAUNCHERS.map((name) => join(workspace, name))];
  const guarded = [...hookFolders, ...launchers, ...repositories.flatMap(({ others }) => others)]
    .map((path) => landing(path))
    .concat(
      linkTargets(
        workspace,
        above.filter((folder) => isInside(workspace, folder)),
      ),
    )
    // A worktree can lie inside its repository's own folder.
    .filter((path) => path === workspace || !isInside(path, workspace));
  const words = launchers.flatMap(wordsIn);
  return files.some((file) => {
    const name = relative(workspace, file).split(sep).join('/');
    const stats = orNothing(() => lstatSync(file));
    return (
      guarded.some((path) => isInside(path, file)) ||
      words.some((word) => `/${word}`.endsWith(`/${name}`)) ||
      // Its other name could be any.
      (stats?.isFile() && stats.nlink > 1)
    );
  });
}

/**
 * What writing to these files of a workspace on this machine risks, whatever they are called: one may be a hook, or
 * what a dot path links to or runs.
 */
export function risksOnDisk(paths: string[], workspace: string): Risk[] {
  try {
    const root = landing(workspace);
    const files = paths.map((path) => landing(resolve(root, path)));
    return files.some(runsLater) || isReached(files, root) ? ['runs_later'] : [];
  } catch {
    return ['unknown'];
  }
}
