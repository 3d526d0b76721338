import type { BigIntStats } from 'node:fs';
import { lstat, realpath } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { sha256 } from '../../system/secrets.ts';
import type { Project } from '../ask.ts';
import { holdsHome, read } from './files.ts';

/** `git worktree add` writes a `.git` file and then `commondir`, well within this time. */
const ADDING_NS = 10_000_000_000n;

const statsOf = (path: string) => lstat(path, { bigint: true });

/** Where a file of git's with one path in it points. */
async function pointedTo(file: string, prefix = '') {
  const held = await read({ name: file, real: file, outside: false });
  const text = ('text' in held && held.text) || '';
  if (!text.startsWith(prefix)) throw new Error(`${file} names no path.`);
  return resolve(dirname(file), text.slice(prefix.length).trim());
}

/**
 * The folder that git shares between the worktrees, if `top` is one of them. Git itself believes any `.git` file, which
 * an agent can write. So the repository has to name this one too, and it has to be the very file that git made.
 */
async function sharedFolder(top: string, pointer: BigIntStats) {
  const entry = await realpath(await pointedTo(join(top, '.git'), 'gitdir:'));
  const [named, folder, added] = await Promise.all([
    pointedTo(join(entry, 'gitdir')),
    statsOf(top),
    statsOf(join(entry, 'commondir')),
  ]);
  const isListed = basename(dirname(entry)) === 'worktrees' && named === join(top, '.git');
  const lead = added.birthtimeNs - pointer.birthtimeNs;
  const isOriginal = folder.birthtimeNs <= added.birthtimeNs && lead >= 0n && lead < ADDING_NS;
  return isListed && isOriginal ? dirname(dirname(entry)) : undefined;
}

/** The top of the checkout, and the paths that stand for its project. Outside a repository, that is the workspace. */
async function checkoutOf(workspace: string) {
  for (let top = workspace; !holdsHome(top) && dirname(top) !== top; top = dirname(top)) {
    const own = join(top, '.git');
    const stats = await statsOf(own).catch(() => undefined);
    if (!stats) continue;
    const shared = stats.isFile() && (await sharedFolder(top, stats).catch(() => undefined));
    const git = shared || own;
    return { top, home: basename(git) === '.git' ? dirname(git) : git, marks: [dirname(git), git] };
  }
  return { top: workspace, home: workspace, marks: [workspace] };
}

/**
 * The project of a workspace on this machine, given its real path. A folder that is made again may get its old inode,
 * but never its old time of birth. Undefined on a file system that keeps none.
 */
export async function projectOf(workspace: string): Promise<Project | undefined> {
  const { top, home, marks } = await checkoutOf(workspace);
  const found = await Promise.all(marks.map(statsOf)).catch(() => undefined);
  if (!found?.every(({ birthtimeNs }) => birthtimeNs > 0n)) return undefined;
  const identity = [...marks, ...found.map(({ ino, birthtimeNs }) => `${ino} ${birthtimeNs}`)];
  return {
    id: sha256(JSON.stringify(identity)),
    folder: home,
    host: hostname(),
    place: relative(top, workspace).split(sep).join('/'),
  };
}
