import { execFile } from 'node:child_process';
import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from './find-program.ts';
import { chosenProgram } from './outside-program.ts';
import { tempDir } from './temp.ts';

const cached = (major: number) =>
  join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nod', `node-${major}`);

export const howToInstallNode = (major: number) =>
  `micromamba create -y -p ${cached(major)} -c conda-forge nodejs=${major}, or set NOD_TEST_NODE_${major}`;

export const findNode = (major: number) =>
  chosenProgram(`NOD_TEST_NODE_${major}`) ??
  (process.version.startsWith(`v${major}.`)
    ? process.execPath
    : [join(cached(major), 'bin', 'node')].find(existsSync));

/** An empty home, with this Node, its npm, and git with what it calls on PATH: no compiler, make or Python. */
export function newcomer(node: string, settings: Record<string, string> = {}) {
  const [home, bin] = [tempDir(), tempDir()];
  symlinkSync(node, join(bin, 'node'));
  symlinkSync(realpathSync(join(dirname(node), 'npm')), join(bin, 'npm'));
  for (const name of ['git', 'sh', 'basename', 'sed', 'uname'])
    symlinkSync(findProgram(name) as string, join(bin, name));
  // What `npm test` exports would point these installs back at this checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|NOD_|XDG_|INIT_CWD)/.test(name));
  const prefix = join(home, 'global');
  const env = {
    ...Object.fromEntries(inherited),
    HOME: home,
    PATH: [join(prefix, 'bin'), bin].join(delimiter),
    npm_config_prefix: prefix,
    // The developer's registry and downloads are used all the same.
    ...(process.env.npm_config_registry && { npm_config_registry: process.env.npm_config_registry }),
    npm_config_userconfig: process.env.npm_config_userconfig ?? join(homedir(), '.npmrc'),
    npm_config_cache: process.env.npm_config_cache ?? join(homedir(), '.npm'),
    ...settings,
  };
  return {
    home,
    env,
    installed: join(prefix, 'lib/node_modules/nod-approvals'),
    run: (program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd: home, env }),
  };
}
