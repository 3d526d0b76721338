import { expect, test } from 'vitest';
import { outgoingEvent } from '../../server-push-relay/agents/outgoing.ts';
import { MINUTE, startRig } from '../support/rig.ts';
import { postLink } from '../support/terminal-link.ts';
import { session, terminalOf } from './terminal-scene.ts';

const WAIT = 15_000;
const typed = { type: 'began', text: 'Fix the tests' };
const finished = { type: 'ended', status: 'answered', answer: 'Done.' };

/** The laptop's first prompt has outlasted the wait. */
async function leave(fields = {}) {
  const rig = await startRig();
  const phone = rig.subscriber();
  const terminal = terminalOf(rig);
  await terminal.ask('first', fields);
  await rig.advance(WAIT);
  const isPushed = (key: string) =>
    phone.received.some(({ data, body }) => data.type === 'ask' && body.startsWith(`npm run ${key}\n`));
  expect(isPushed('first')).toBe(true);
  return {
    ...{ rig, phone, terminal, isPushed },
    async pushesAtOnce(key: string, from = terminal) {
      await from.ask(key);
      return isPushed(key);
    },
    endings: () => phone.received.filter(({ data }) => data.type === 'turn').map(({ title }) => title),
  };
}

test('a machine that was left pushes at once, from any session or agent, and another machine still waits', async () => {
  const { rig, phone, pushesAtOnce } = await leave();
  expect(await pushesAtOnce('same')).toBe(true);
  expect(await pushesAtOnce('other', terminalOf(rig, { id: 's2', folder: '/home/ada/blog' }))).toBe(true);
  const codex = terminalOf(rig, { agent: 'codex', id: 't1' });
  expect(await pushesAtOnce('codex', codex)).toBe(true);
  expect(await pushesAtOnce('desktop', terminalOf(rig, { id: 's3', host: 'desktop' }))).toBe(false);
  await terminalOf(rig, { id: 's4' }).report({ type: 'stuck', text: 'Sign in' });
  expect(phone.received.at(-1).data.type).toBe('stuck');
});

test('a prompt that is still held goes with the one that outlasts the wait', async () => {
  const rig = await startRig();
  const [phone, terminal] = [rig.subscriber(), terminalOf(rig)];
  await terminal.ask('first');
  await rig.advance(WAIT - 1_000);
  await terminal.ask('second');
  await rig.advance(1_000);
  expect(phone.received).toHaveLength(2);
});

test('every finished turn is pushed until someone is back', async () => {
  const { rig, endings } = await leave();
  const other = terminalOf(rig, { agent: 'opencode', id: 'o1' });
  for (const event of [{ type: 'began', text: '' }, finished]) await other.report(event);
  expect(endings()).toEqual(['Finished: shop · o1']);
  for (const event of [typed, finished]) await other.report(event);
  expect(endings()).toHaveLength(1);
});

test.each([
  ['a prompt', (terminal) => terminal.report(typed)],
  ['steering', (terminal) => terminal.report({ ...typed, type: 'steered' })],
  ['a prompt whose words stay there', (terminal) => terminal.report(outgoingEvent(typed, 0, false).event)],
  ['a Yes', (terminal) => terminal.answer('first')],
  ['a No', (terminal) => terminal.answer('first', 'denied')],
  ['a prompt to another agent', (_, rig) => terminalOf(rig, { agent: 'codex', id: 't1' }).report(typed)],
])('%s at the keyboard brings the wait back, until the next prompt outlasts it', async (_name, comeBack) => {
  const { rig, terminal, isPushed, pushesAtOnce } = await leave();
  await comeBack(terminal, rig);
  expect(await pushesAtOnce('second')).toBe(false);
  await rig.advance(WAIT - 1);
  expect(isPushed('second')).toBe(false);
  await rig.advance(1);
  expect(await pushesAtOnce('third')).toBe(true);
});

test.each([
  ['a prompt from the phone', (terminal) => terminal.report({ ...typed, order: 'sent-by-nod' })],
  ['a turn that the agent begins', (terminal) => terminal.report({ type: 'began', text: '' })],
  ['a turn from before its follower', (terminal) => terminal.report({ ...typed, earlier: true })],
  ['a call that asked nobody', (terminal) => terminal.report({ type: 'ran', call: 'read' })],
  ['a prompt that is withdrawn', (terminal) => terminal.answer('first', 'withdrawn')],
  ['typing on another machine', (_, rig) => terminalOf(rig, { id: 's2', host: 'desktop' }).report(typed)],
  [
    'a script that starts an agent',
    (_, rig) =>
      postLink(rig.terminal, 'report', {
        session: { ...session, id: 'job' },
        standing: { noPrompt: 'not_interactive' },
        events: [{ at: rig.clock.now(), event: typed }],
      }),
  ],
  ['a restart', (_, rig) => rig.restart()],
])('%s is nobody at the keyboard', async (_name, happen) => {
  const { rig, terminal, pushesAtOnce } = await leave();
  await happen(terminal, rig);
  expect(await pushesAtOnce('second')).toBe(true);
});

test('nor is an answer from the phone or by a rule, or the call that then runs', async () => {
  const command = { act: { kind: 'command' }, call: 'first' };
  const { rig, phone, terminal, pushesAtOnce } = await leave(command);
  const { id, digest } = rig.approval('first');
  const answer = { decision: 'allow', digest, remember: 'command' };
  const deciding = phone.api('POST', `/api/approvals/${id}/decision`, answer);
  async function takeAndRun(key: string) {
    expect(await postLink(rig.terminal, 'wait', { agent: 'claude', key })).toHaveProperty('answer');
    await terminal.answer(key, 'taken');
    await terminal.report({ type: 'ran', call: 'first' });
  }
  await takeAndRun('first');
  await deciding;
  await terminal.ask('first', { ...command, key: 'again' });
  await takeAndRun('again');
  expect(rig.state().approvals.map(({ rule }) => !!rule)).toEqual([false, true]);
  expect(await pushesAtOnce('second')).toBe(true);
});

test('prompts that were pushed before someone came back do not make the machine away again', async () => {
  const { rig, terminal, pushesAtOnce } = await leave();
  await terminal.ask('second');
  await terminalOf(rig, { id: 's2' }).report(typed);
  await rig.advance(MINUTE);
  await rig.restart();
  for (const key of ['first', 'second']) await terminal.ask(key);
  await rig.advance(MINUTE);
  expect(await pushesAtOnce('third')).toBe(false);
});
