import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { vi } from 'vitest';
import { limits } from '../../server-push-relay/protocol/limits.ts';
import { afterTest } from './cleanup.ts';
import { tempDir } from './temp.ts';

/** Changes limits until the test is over. */
export function setLimits(changes: Partial<Record<keyof typeof limits, number>>) {
  const before = { ...limits };
  Object.assign(limits, changes);
  afterTest(() => void Object.assign(limits, before));
}

/** A real repository with `files` committed, if there are any. Nobody's own git settings apply, and git is never hurried. */
export function repository(files: Record<string, string> = {}, root = tempDir()) {
  const settings = join(tempDir(), 'gitconfig');
  writeFileSync(settings, '[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n');
  vi.stubEnv('GIT_CONFIG_GLOBAL', settings).stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  afterTest(() => void vi.unstubAllEnvs());
  setLimits({ changesMs: 40_000, shipmentMs: 40_000, totalsMs: 40_000 });
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: settings, GIT_CONFIG_NOSYSTEM: '1' };
  const sh = (script: string) =>
    execFileSync('bash', ['-ec', script], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  function write(texts: Record<string, string | Buffer>) {
    for (const [name, text] of Object.entries(texts)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
  }
  write(files);
  sh(
    `git init -q --template= ${Object.keys(files).length > 0 ? '&& git add -A && git commit -qm first' : ''}`,
  );
  /** Every file's bytes, those of .git too. */
  const everything = () =>
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [parentPath, name, readFileSync(join(parentPath, name), 'base64')]);
  return { root, sh, write, everything, settings };
}

export const counted = ({ files }) => files.map(({ path, added, removed }) => `${added} ${removed} ${path}`);
