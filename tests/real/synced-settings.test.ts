import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { makeHome } from '../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../support/agents/installed.ts';
import { afterTest } from '../support/cleanup.ts';
import { builtNod } from '../support/relay-process.ts';
import { skipLoudly } from '../support/skipped.ts';

const HEADLESS = { claude: '-p', codex: 'exec' };

for (const agent of ['claude', 'codex'] as const) {
  const what = `${agent} works, and allows nothing unasked, on a machine that has its settings but no Nod`;
  const bin = installedBin(agent);
  if (!bin) {
    skipLoudly(what, HOW_TO_INSTALL_AGENTS);
    continue;
  }
  test(what, async () => {
    const { home, workspace, env } = await makeHome(agent, bin);
    function run(program: string, ...args: string[]) {
      const running = promisify(execFile)(program, args, { cwd: workspace, env });
      running.child.stdin.end();
      afterTest(() => running.child.kill());
      return running;
    }
    await run(process.execPath, builtNod, 'connect', agent);
    rmSync(join(home, '.local/state/nod-launcher'), { recursive: true });
    expect((await run(agent, HEADLESS[agent], 'run touch unasked')).stdout).toBe('Finished.\n');
    expect(existsSync(join(workspace, 'unasked'))).toBe(false);
  });
}
