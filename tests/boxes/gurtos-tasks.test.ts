import { expect, test } from 'vitest';
import { startGurtosRig } from '../support/gurtos/rig.ts';

const wanted = { title: 'Order tea', goal: 'Order green tea.', budgetCents: 900, tools: ['shop.order'] };

test('a task is a session with its step, its spend, its activity and an undo', async () => {
  const { rig, gurtos, control, session, box, page } = await startGurtosRig();
  expect(box().capabilities).toEqual(['tasks', 'undo', 'spending', 'transcript']);
  expect(await control('tasks.tools')).toContain('shop.order');
  const task = await control('tasks.start', wanted);
  gurtos.step(task, 'Reading reviews');
  gurtos.think(task, 0.5);
  gurtos.spend(task, { cents: 300 });
  await rig.advance();
  expect(session(task)).toMatchObject({
    ...{ kind: 'task', title: 'Order tea', state: 'running', latest: 'Reading reviews' },
    money: { budgetCents: 900, spentCents: 300.5 },
  });
  gurtos.finish(task, { summary: 'Tea is coming' });
  await rig.advance();
  expect(session(task)).toMatchObject({ state: 'ended', latest: 'Done: Tea is coming', actions: ['undo'] });

  // It was copied as it ended, so it is read with the box away.
  rig.network.down.add(gurtos.url);
  const { entries, nextAfter } = await page(task);
  rig.network.down.clear();
  expect(entries.map(({ type }) => type)).toEqual(['user', 'note', 'call', 'result', 'note']);
  expect(entries[3].parentId).toBe(entries[2].id);
  await control('undo', task.id);
  expect((await page(task, nextAfter)).entries).toHaveLength(1);
  expect(session(task).actions).toEqual([]);
  expect((await control('undo', 'nothing')).code).toBe('not_found');
});

test('starting says what is known: failed at once, refused, unsent or unconfirmed', async () => {
  const { rig, gurtos, control } = await startGurtosRig();
  gurtos.quirks.startError = 'no model key';
  expect(await control('tasks.start', wanted)).toMatchObject({ live: false, latest: 'Failed: no model key' });
  expect((await control('tasks.start', { ...wanted, tools: ['nope'] })).code).toBe('refused');
  expect((await control('tasks.start', { ...wanted, budgetCents: 100_001 })).code).toBe('invalid');
  gurtos.fault(/^POST/, 'lose-reply');
  expect((await control('tasks.start', { ...wanted, budgetCents: 100_000 })).code).toBe('unconfirmed');
  rig.network.down.add(gurtos.url);
  expect((await control('tasks.start', wanted)).code).toBe('unavailable');
  expect(gurtos.tasks()).toHaveLength(2);
});

test("limits follow the box, and changing them takes an owner's code", async () => {
  const { rig, gurtos, control, box, add } = await startGurtosRig();
  expect(box().spending).toEqual({ approvalThresholdCents: 500, defaultBudgetCents: 100 });
  gurtos.changeSettings({ defaultBudgetCents: 250 });
  await rig.advance();
  expect(box().spending.defaultBudgetCents).toBe(250);
  expect((await control('spending.change', { approvalThresholdCents: 1 })).message).toContain(
    "owner's pairing code",
  );

  await add({ url: gurtos.link({ owner: true }) });
  await control('spending.change', { approvalThresholdCents: 1 });
  expect(box().spending).toEqual({ approvalThresholdCents: 1, defaultBudgetCents: 250 });
  expect(gurtos.devices()).toHaveLength(1);
});
