import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, resolve } from 'node:path';
import type { AddBoxRequest } from '#protocol/box.ts';
import { NodError } from '#protocol/errors.ts';
import type { World } from '../../system/world.ts';
import { presets } from './presets.ts';
import { isSsh, unattended } from './ssh.ts';
import { realFolder, type Workspace } from './workspace.ts';

export interface AcpSettings extends Workspace {
  preset?: string;
  command: string[];
  /** The PATH that it was added with. A service has another, and a script has to find its interpreter. */
  searchPath: string;
  address: string;
}

/** Programs that run the agent on other files, where a folder of the same name here means nothing. */
const CARRIERS = ['ssh', 'docker', 'podman', 'kubectl'];

const invalid = (message: string) => new NodError('invalid', message);

export const addressOf = ({ preset, command, workspace }: AddBoxRequest) =>
  `${preset ?? command?.join(' ')} in ${workspace}`;

export function readSettings(request: AddBoxRequest, { processes }: World): AcpSettings {
  const preset = presets.get(request.preset ?? '');
  if (request.preset ? !preset || request.command : !request.command)
    throw invalid(`Give either a command or one of: ${[...presets.keys()].join(', ')}.`);
  if (!request.workspace || !isAbsolute(request.workspace))
    throw invalid('Give the workspace as an absolute path.');

  // A version manager's folder in PATH can be a link that lasts only as long as its shell.
  const folders = (request.searchPath ?? process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(folder));
  const searchPath = [...new Set(folders.map((folder) => realpathSync(folder)))].join(delimiter);
  const [name = '', ...args] = preset?.command ?? request.command ?? [];
  const program = processes.find(name, searchPath);
  if (!program)
    throw invalid(
      preset
        ? `"${name}" is not installed, or not in PATH. Install it with: ${preset.install}`
        : `Cannot find a program to run at "${name}".`,
    );

  const isCarried = [name, ...args].some((word) => CARRIERS.includes(basename(word)));
  const here = isCarried ? undefined : realFolder(request.workspace);
  if (!here && preset) throw invalid(`There is no folder ${request.workspace}.`);
  return {
    preset: request.preset,
    command: [program, ...args],
    searchPath,
    address: addressOf(request),
    workspace: here ?? resolve(request.workspace),
    elsewhere: !here,
  };
}

export function spawnAgent(settings: AcpSettings, { processes }: World) {
  const { command, preset, searchPath, workspace, elsewhere } = settings;
  const PATH = [searchPath, process.env.PATH, dirname(process.execPath)].filter(Boolean).join(delimiter);
  if (!elsewhere && !realFolder(workspace)) throw new Error(`its workspace ${workspace} is gone`);
  const aid = presets.get(preset ?? '')?.makeAsk?.();
  const child = processes.spawn(isSsh(command) ? unattended(command) : command, {
    cwd: elsewhere ? homedir() : workspace,
    env: { ...aid?.env, PATH },
  });
  // A folder that cannot be removed is only litter.
  child.ended.then(aid?.remove).catch(() => {});
  return { child, willAsk: () => aid?.isInForce() ?? true };
}
