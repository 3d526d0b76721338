import { EventEmitter, on } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createPatch } from 'diff';
import { expect, test, vi } from 'vitest';
import { hookCommand, importPlugin, watchOpenCode } from '../support/agents/opencode.ts';
import { afterTest } from '../support/cleanup.ts';
import { startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

/** A `--standalone` server with two folders, each with a copy of the plugin that hears both. */
async function startScene() {
  const relay = await startRelay();
  const phone = await watchOpenCode(relay);
  const plugin = await importPlugin(hookCommand(relay), { XDG_STATE_HOME: tempDir() });
  const [here, elsewhere] = [tempDir(), tempDir()];
  const bus = new EventEmitter();
  const calls: [string, object][] = [];
  const history: object[] = [];
  const record = (name: string) => async (input: object) => void calls.push([name, input]);
  const get = async ({ sessionID: id }) => ({
    ...{ id, location: { directory: here } },
    ...(id === 'sub' && { parentID: 'main' }),
  });
  async function* subscribe() {
    for await (const [event] of on(bus, 'event')) yield event;
  }
  for (const directory of [here, elsewhere])
    afterTest(
      await plugin.setup({
        ...{ location: { directory }, event: { subscribe }, permission: { reply: record('reply') } },
        session: { get, context: async () => history, interrupt: record('interrupt') },
      }),
    );
  const emit = (type: string, data: object = {}) =>
    bus.emit('event', { type, data: { sessionID: 'main', assistantMessageID: 'm', ...data } });
  function asks(id: string, name: string, input: object, request: object, sessionID = 'main') {
    emit('session.tool.input.started', { sessionID, id, name });
    emit('session.tool.called', { sessionID, id, input });
    emit('permission.asked', { sessionID, id, source: { messageID: 'm', id }, ...request });
  }
  const runs = (command: string, sessionID?: string) =>
    asks(command, 'shell', { command }, { action: 'shell', resources: [command] }, sessionID);
  return { phone, here, calls, history, emit, asks, runs };
}

test('a turn that began before the plugin is one row, with its subagent, and a cancel closes dialogs first', async () => {
  const { phone, here, calls, history, emit, runs } = await startScene();
  history.push({ type: 'user', id: 'first', text: 'Tidy up' });
  emit('session.step.started');
  runs('a');
  const [a] = await phone.cards();
  emit('permission.replied', { requestID: 'a', reply: 'reject' });
  emit('session.tool.failed', { id: 'a', error: { type: 'permission.rejected', message: 'Keep it' } });
  await phone.seesCard(a, { status: 'denied', note: 'Keep it', answeredBy: 'the terminal' });

  emit('session.step.started', { sessionID: 'sub' });
  emit('session.text.delta', { sessionID: 'sub', ordinal: 0, delta: 'Listing it' });
  runs('b', 'sub');
  const [b] = await phone.cards();
  expect(b).toMatchObject({ sessionId: 'main', why: 'Listing it' });
  await phone.seesRows({ id: 'main', folder: here, title: 'Tidy up' });
  await phone.tell('cancel');
  await expect
    .poll(() => calls)
    .toEqual([
      ['reply', { sessionID: 'sub', requestID: 'b', decision: 'reject' }],
      ['interrupt', { sessionID: 'main' }],
      ['interrupt', { sessionID: 'sub' }],
    ]);
  emit('permission.replied', { sessionID: 'sub', requestID: 'b', reply: 'reject' });
  for (const sessionID of ['sub', 'main'])
    emit('session.execution.interrupted', { sessionID, reason: 'shutdown' });
  await phone.seesTurn({ text: 'Tidy up', status: 'cancelled' });
  await phone.seesCard(b, { status: 'withdrawn' });
  expect(JSON.stringify(await phone.transcript())).not.toContain('Listing it');

  emit('session.inbox.enqueued', { inboxID: 'next', item: { type: 'user', payload: { text: 'Again' } } });
  emit('session.execution.failed', { error: { type: 'provider', message: 'No model' } });
  await phone.seesTurn({ text: 'Again', status: 'failed', note: 'No model' });
});

test('what cannot be shown exactly is for review, and a form that cannot be answered waits in the terminal', async () => {
  const { phone, here, emit, asks } = await startScene();
  emit('session.step.started');
  writeFileSync(join(here, 'a'), 'one\n');
  const files = [{ file: 'a', status: 'modified', patch: createPatch('a', 'one\n', 'two\n') }];
  const patch = (...more: string[]) => ({
    patchText: ['*** Update File: a', ...more, '-one', '+two'].join('\n'),
  });
  asks('1', 'patch', patch(), { action: 'edit', resources: ['a'], metadata: { files } });
  asks('2', 'patch', patch('*** Move to: b'), { action: 'edit', resources: ['a', 'b'], metadata: { files } });
  asks('3', 'shell', { command: 'ls' }, { action: 'shell', resources: ['rm -r src'] });
  expect(await phone.cards(3)).toMatchObject([
    { title: 'Edit a (+1 −1)', omitted: null },
    { detail: expect.stringContaining('Move to: b'), risks: expect.arrayContaining(['unknown']) },
    { detail: expect.stringContaining('rm -r src'), risks: ['runs_program', 'unknown'] },
  ]);
  for (const requestID of '123') emit('permission.replied', { requestID, reply: 'once' });
  await phone.cards(0);

  const fields = [{ key: 'q0', type: 'string', description: 'Which?' }];
  emit('form.created', { form: { id: 'f', sessionID: 'main', metadata: { kind: 'question' }, fields } });
  await phone.seesRows({ state: 'needs_you', latest: expect.stringContaining('A question') });
  expect(await phone.pending()).toEqual([]);
  emit('form.replied', { id: 'f', answer: { q0: 'That' } });
  await phone.seesRows({ state: 'running' });
});

test('the plugin does not listen in an OpenCode 2 that Nod started', async () => {
  const plugin = await importPlugin([process.execPath, '--version'], { STARTED_BY_NOD: '1' });
  const subscribe = vi.fn();
  await plugin.setup({ location: { directory: tempDir() }, event: { subscribe } });
  expect(subscribe).not.toHaveBeenCalled();
});
