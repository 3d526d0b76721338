import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export type ToleBuild = { version: string; path: string };

export const HOW_TO_INSTALL_TOLE =
  'cargo install tole-cli --locked --version 0.9.0 --root ~/.cache/nod/tole-0.9.0, or set NOD_TEST_TOLE';

const listIn = (variable = '') => variable.split(delimiter).filter(Boolean);

/** The installed toles, oldest first: those in `NOD_TEST_TOLE`, else Nod's cache, else on PATH. */
export function realToleBuilds(): ToleBuild[] {
  const sources = [listIn(process.env.NOD_TEST_TOLE), cached(), onPath()];
  return (sources.find((paths) => paths.length > 0) ?? [])
    .map((path) => ({ version: versionOf(path), path }))
    .sort((a, b) => compareVersions(a.version, b.version));
}

export const compareVersions = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true });

function cached() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nod');
  return (existsSync(cache) ? readdirSync(cache) : [])
    .filter((name) => name.startsWith('tole-'))
    .map((name) => join(cache, name, 'bin', 'tole'))
    .filter((path) => existsSync(path));
}

const onPath = () =>
  listIn(process.env.PATH)
    .map((folder) => join(folder, 'tole'))
    .filter((path) => existsSync(path))
    .slice(0, 1);

function versionOf(path: string) {
  const env = { TOLE_NO_UPDATE_CHECK: '1' };
  const printed = execFileSync(path, ['--version'], { encoding: 'utf8', env });
  const version = /\d+\.\d+\.\d+\S*/.exec(printed)?.[0];
  if (!version) throw new Error(`${path} --version printed no version: ${printed}`);
  return version;
}
