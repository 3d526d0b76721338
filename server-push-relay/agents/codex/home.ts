import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { hookFlagsOf } from '../launcher/command.ts';

export const codexHome = () => resolve(process.env.CODEX_HOME || join(homedir(), '.codex'));

export const hooksFile = () => join(codexHome(), 'hooks.json');

/** False after `nod connect` has removed this process's command or changed it, which a running Codex does not notice. */
export function isStillWanted(configured: () => string[] | undefined) {
  try {
    const command = configured();
    return !!command && isDeepStrictEqual(hookFlagsOf(command), process.argv.slice(4));
  } catch {
    // Someone is in the middle of editing the settings.
    return true;
  }
}
