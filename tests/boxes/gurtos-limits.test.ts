import { expect, test } from 'vitest';
import { startGurtosRig } from '../support/gurtos/rig.ts';
import { MINUTE } from '../support/rig.ts';

test('a default budget can be $1,000 and not a cent more', async () => {
  const { gurtos, control } = await startGurtosRig({ owner: true });
  await control('spending.change', { defaultBudgetCents: 100_000 });
  expect(
    await control('spending.change', { defaultBudgetCents: 100_001, approvalThresholdCents: 7 }),
  ).toMatchObject({
    code: 'invalid',
    message: 'The default budget on GurtOS can be $1,000.00 at most.',
  });
  expect(gurtos.settings()).toMatchObject({ defaultBudgetCents: 100_000, approvalThresholdCents: 500 });
  await control('spending.change', { approvalThresholdCents: 200_000 });
  expect(gurtos.settings().approvalThresholdCents).toBe(200_000);
});

test('a question that was cut says so, and cannot be approved from the lock screen', async () => {
  const { gurtos, seen, asksPushed } = await startGurtosRig();
  const task = gurtos.addTask();
  const cut = await seen(
    gurtos.ask(task, { question: `Go?${'\n'.repeat(1500)}And delete it all?${'\n'.repeat(1500)}` }),
  );
  expect(cut.subject).not.toContain('delete');
  expect(cut.omitted).toBe(
    'GurtOS cuts a question at 2,000 characters, so the middle of this one may be missing.',
  );
  expect(asksPushed()[0].body).toContain('GurtOS cuts a question');
  expect(asksPushed()[0].data.actions.map(({ title }) => title)).toEqual(['Review', 'Deny']);
  expect((await seen(gurtos.ask(task, { question: 'a'.repeat(1900) }))).omitted).toBeNull();
  expect((await seen(gurtos.ask(task, { costCents: 5, purpose: 'a'.repeat(600) }))).omitted).toContain(
    'a purpose at 500',
  );
});

test('a paused box shows as paused, takes answers and is no outage', async () => {
  const { rig, gurtos, seen, box, phone, control, session } = await startGurtosRig();
  const asked = gurtos.ask(gurtos.addTask());
  gurtos.pause();
  const approval = await seen(asked);
  expect(box()).toMatchObject({ status: 'paused', problem: expect.stringContaining('resumes it') });
  const { since } = box();
  const task = await control('tasks.start', { title: 'Later', goal: 'Wait.', budgetCents: 0, tools: [] });
  gurtos.dropStreams();
  await rig.advance(20 * MINUTE);
  expect(box()).toMatchObject({ status: 'paused', since });
  expect(await rig.decide(approval, 'allow')).toMatchObject({ status: 'approved' });
  expect(asked.state).toBe('approved');
  expect(phone.received.filter(({ data }) => data.type === 'box')).toEqual([]);

  gurtos.resume();
  await rig.advance();
  expect(box()).toMatchObject({ status: 'online', problem: null });
  expect(session(task).latest).toBe('Started');
});

test('a box that was paused before pairing shows so, and its outage is still an outage', async () => {
  const { rig, gurtos, box, phone } = await startGurtosRig({ before: (gurtos) => gurtos.pause() });
  expect(box().status).toBe('paused');
  rig.network.down.add(gurtos.url);
  gurtos.dropStreams();
  await rig.advance(5 * MINUTE);
  expect(box().status).toBe('unreachable');
  expect(phone.received.filter(({ data }) => data.type === 'box')).toHaveLength(1);
  gurtos.resume();
  rig.network.down.delete(gurtos.url);
  await rig.advance(MINUTE);
  expect(box().status).toBe('online');
});
