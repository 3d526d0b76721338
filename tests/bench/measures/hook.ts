import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { builtNod } from '../../support/relay-process.ts';
import { tempDir } from '../../support/temp.ts';
import type { Row } from '../support/figures.ts';
import { decide, nextPending, startBenchRelay } from '../support/relay.ts';
import { compared, inTurns } from '../support/turns.ts';

async function bareNode() {
  const start = performance.now();
  await once(spawn(process.execPath, ['-e', ''], { env: {} }), 'exit');
  return performance.now() - start;
}

export async function measure(): Promise<Row[]> {
  const relay = await startBenchRelay();
  const { api, arrivalOf } = await relay.addDevice();
  const cwd = tempDir();

  // With no terminal, as under -p, the push does not wait.
  async function hook(command: string) {
    const call = { tool_name: 'Bash', tool_input: { command } };
    const start = performance.now();
    const child = spawn(process.execPath, [builtNod, 'hook', 'claude', '--data', relay.dataDir], { env: {} });
    const exited = once(child, 'exit');
    child.stdin.end(
      JSON.stringify({ hook_event_name: 'PermissionRequest', session_id: 'one', cwd, ...call }),
    );
    const arrivedAt = await arrivalOf(command);
    await decide(api, await nextPending(api));
    await exited;
    return arrivedAt - start;
  }

  const [hooks, bare] = await inTurns(60, hook, bareNode);
  return compared('Hook starts → push service', hooks, 'bare Node starts and exits', bare, 1.5);
}
