import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPreset, startAcpBox } from '../support/agents/acp-box.ts';
import { descendantsOf, stillRunning } from '../support/agents/processes.ts';
import { skipLoudly } from '../support/skipped.ts';

/** Where each keeps the defaults that it has in a terminal too. */
const savedIn = {
  claude: ['.claude/settings.json'],
  codex: ['.codex/config.toml'],
  gemini: ['.gemini/settings.json'],
  opencode: ['.config/opencode/opencode.json', '.local/state/opencode/model.json'],
};
const SLOW = { timeout: 180_000 };

async function restart({ relay }) {
  await relay.stop();
  await relay.start();
}

const notesOf = async (session) =>
  (await session.transcript()).entries.flatMap(({ type, text }) => (type === 'note' ? text : []));

/** Only three idle agents are kept, and that of the job has been idle longest. */
async function outlastsOtherIdleAgents(box) {
  const isSleep = ({ command }) => command === 'sleep';
  await expect.poll(() => descendantsOf(box.relay.pid).some(isSleep)).toBe(true);
  const job = descendantsOf(box.relay.pid).filter(isSleep);
  for (let count = 0; count < 4; count++) await (await box.start('say Hello')).finished();
  expect(stillRunning(job)).toHaveLength(1);
}

for (const [preset, files] of Object.entries(savedIn)) {
  const { bin, how } = findPreset(preset);
  if (!bin) {
    skipLoudly(`the settings of real ${preset} over ACP`, how);
    continue;
  }

  test(`real ${preset} keeps a session's settings through a restart, and saves none`, SLOW, async () => {
    const box = await startAcpBox(preset, bin);
    const offer = await box.offer();
    const saved = () =>
      files.map((file) => existsSync(join(box.home, file)) && readFileSync(join(box.home, file), 'utf8'));
    const before = saved();
    // Only OpenCode's own model leads to the scripted one.
    const other = ({ current, choices }) =>
      preset === 'opencode' ? current : choices.findLast(({ id }) => id !== current && !/haiku/.test(id)).id;
    const options = Object.fromEntries(offer.options.map((option) => [option.id, other(option)]));
    const mode = offer.mode.available.find(({ id }) => id !== offer.mode.current).id;
    expect(offer.options[0].kind).toBe('model');

    const session = await box.start('say One', { mode, options });
    await session.finished();
    const model = expect.stringContaining(options.model.split('/').at(-1));
    expect(box.model.names).toContainEqual(model);
    await restart(box);
    box.model.names.length = 0;
    await session.prompt('say Two');
    expect(await session.finished()).toMatchObject({ status: 'answered' });
    const { session: now } = await session.detail();
    expect(Object.fromEntries(now.options.map(({ id, current }) => [id, current]))).toEqual(options);
    expect([now.mode.current, await notesOf(session)]).toEqual([mode, []]);
    expect(box.model.names).toContainEqual(model);
    expect((await session.offer()).commands.length).toBeGreaterThan(0);
    expect(saved()).toEqual(before);
  });

  if (preset === 'opencode') continue;
  test(`a background job of real ${preset} is named when it ends with its agent`, SLOW, async () => {
    const box = await startAcpBox(preset, bin);
    // Claude Code would run a bare `sleep` without asking.
    writeFileSync(join(box.workspace, 'serve.sh'), 'sleep 300\n');
    const [tool, input] = {
      claude: ['Bash', { command: 'sh serve.sh', description: 'Run serve.sh', run_in_background: true }],
      codex: [
        'exec_command',
        {
          cmd: 'sh serve.sh',
          yield_time_ms: 300,
          sandbox_permissions: 'require_escalated',
          justification: 'Serve',
        },
      ],
      gemini: ['run_shell_command', { command: 'sh serve.sh', is_background: true }],
    }[preset];
    const session = await box.start(`call ${tool} ${JSON.stringify(input)}`);
    const approval = await session.asked();
    if (preset === 'claude') expect(approval.why).toBe('Run serve.sh');
    await box.answer(approval, { decision: 'allow' });
    await session.finished();
    if (preset === 'claude') await outlastsOtherIdleAgents(box);
    await restart(box);
    expect(await notesOf(session)).toEqual([expect.stringMatching(/in the background: .*serve\.sh/)]);
  });

  if (preset !== 'claude') continue;
  test('after /clear and a restart, real claude has the new conversation and not the old', SLOW, async () => {
    const box = await startAcpBox(preset, bin);
    const session = await box.start('say Cleared');
    for (const prompt of ['/clear', 'say Kept']) {
      await session.finished();
      await session.prompt(prompt);
    }
    await session.finished();
    await restart(box);
    await session.prompt('say Later');
    expect(await session.finished()).toMatchObject({ answer: 'Later' });
    expect(box.model.told().match(/say \w+/g)).toEqual(['say Kept', 'say Later']);

    await session.prompt('/clear');
    await session.finished();
    await restart(box);
    await session.prompt('say Afresh');
    expect(await session.finished()).toMatchObject({ answer: 'Afresh' });
    expect(box.model.told().match(/say \w+/g)).toEqual(['say Afresh']);
  });
}
