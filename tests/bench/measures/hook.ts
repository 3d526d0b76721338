import { execFileSync, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { makeHome } from '../../support/agents/homes.ts';
import { HOW_TO_INSTALL_AGENTS, installedBin } from '../../support/agents/installed.ts';
import { afterTest } from '../../support/cleanup.ts';
import { builtNod } from '../../support/relay-process.ts';
import { tempDir } from '../../support/temp.ts';
import { median, ms, type Row, spread } from '../support/figures.ts';
import { decide, nextPending, startBenchRelay } from '../support/relay.ts';
import { compared, inTurns } from '../support/turns.ts';

async function bareNode() {
  const start = performance.now();
  await once(spawn(process.execPath, ['-e', ''], { env: {} }), 'exit');
  return performance.now() - start;
}

/** Real Claude Code reads a file, which asks nobody. The time is from the model's call to its being given the result. */
async function toolCallTimer(bin: string, dataDir?: string) {
  const { workspace: cwd, env, model } = await makeHome('claude', bin);
  if (dataDir) execFileSync(process.execPath, [builtNod, 'connect', 'claude', '--data', dataDir], { env });
  const streams = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
  const claude = spawn('claude', ['-p', ...streams], { cwd, env, stdio: ['pipe', 'pipe', 'inherit'] });
  afterTest(() => claude.kill('SIGKILL'));
  const lines = on(createInterface(claude.stdout), 'line');
  return async (name: string) => {
    const file_path = join(cwd, name);
    writeFileSync(file_path, name);
    const message = { role: 'user', content: `call Read ${JSON.stringify({ file_path })}` };
    claude.stdin.write(`${JSON.stringify({ type: 'user', message })}\n`);
    while (JSON.parse((await lines.next()).value[0]).type !== 'result');
    return model.calledAt.at(-1) - model.calledAt.at(-2);
  };
}

async function addedToEachCall(dataDir: string): Promise<Row[]> {
  const measure = 'A tool call in Claude Code, connected';
  const bin = installedBin('claude');
  if (!bin) return [{ measure, value: `skipped: ${HOW_TO_INSTALL_AGENTS}` }];
  const [connected, plain] = await inTurns(60, await toolCallTimer(bin, dataDir), await toolCallTimer(bin));
  const added = median(connected) - median(plain);
  return [
    {
      measure,
      value: `${spread(connected)}; ${ms(added)} more`,
      target: 'median < 10 ms over the next row',
      holds: added < 10,
    },
    { measure: '  not connected', value: spread(plain) },
  ];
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
  return [
    ...compared('Hook starts → push service', hooks, 'bare Node starts and exits', bare, 1.5),
    ...(await addedToEachCall(relay.dataDir)),
  ];
}
