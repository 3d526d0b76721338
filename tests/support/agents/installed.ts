import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import pinned from './pinned.json' with { type: 'json' };

export type Program = keyof typeof pinned;

const chosen = process.env.NOD_TEST_AGENTS;
if (chosen && !existsSync(chosen)) throw new Error(`NOD_TEST_AGENTS names ${chosen}, which does not exist.`);
const root = chosen || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'nod', 'agents');

/** The folder with a program's commands. Never one on PATH: that is the developer's own, and may be signed in. */
export function installedBin(program: Program): string | undefined {
  const bin = join(root, program, 'node_modules', '.bin');
  return existsSync(bin) ? bin : undefined;
}

export const HOW_TO_INSTALL_AGENTS =
  '.ci/run installs those in tests/support/agents/pinned.json, or set NOD_TEST_AGENTS';
