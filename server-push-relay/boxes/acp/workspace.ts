import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { NodError } from '#protocol/errors.ts';
import { isInside } from '../acts/files.ts';

export interface Workspace {
  workspace: string;
  /** It is on the agent's machine, so its paths can be checked only as they are written. */
  elsewhere: boolean;
}

export function realFolder(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** The folder that a person means, from the workspace or from the root. */
export function folderIn({ workspace, elsewhere }: Workspace, typed = ''): string {
  const path = resolve(workspace, elsewhere ? typed : typed.replace(/^~(?=$|\/)/, homedir()));
  const folder = elsewhere ? path : realFolder(path);
  if (!isInside(workspace, folder ?? path))
    throw new NodError('outside_workspace', `${typed} is outside the workspace, ${workspace}.`);
  if (!folder) throw new NodError('invalid', `There is no folder ${path}.`);
  return folder;
}
