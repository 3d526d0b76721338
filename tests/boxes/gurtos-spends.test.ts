import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { startGurtosRig } from '../support/gurtos/rig.ts';

async function startTask() {
  const scene = await startGurtosRig();
  const { rig, gurtos, id } = scene;
  const task = gurtos.addTask({ budgetCents: 500 });
  async function spends() {
    await rig.advance();
    return (await rig.settle(rig.relay.sessions.detail({ boxId: id, id: task.id }))).spends;
  }
  return { ...scene, task, spends };
}

test('a task lists its paid calls, who allowed each and its model use, also with the box away', async () => {
  const { rig, gurtos, task, spends, seen } = await startTask();
  gurtos.think(task, 35.2);
  gurtos.spend(task, { cents: 0 });
  gurtos.spend(task, { cents: 300, input: { sku: 'TN-1', count: 2 } });
  const desk = { cents: 900, payee: 'Deskly', purpose: 'a desk' };
  const card = await seen(gurtos.spend(task, desk));
  await rig.decide(card, 'allow');
  await spends();
  // The box reuses an answer for the same input.
  gurtos.spend(task, desk);
  await rig.decide(await seen(gurtos.spend(task, { cents: 700 })), 'deny');
  gurtos.spend(task, { cents: 800 });
  expect((await spends()).calls.at(-1)).toMatchObject({ cents: 800, state: 'asking' });
  gurtos.finish(task);
  await rig.advance();
  rig.network.down.add(gurtos.url);

  const { answeredBy } = rig.relay.inbox.get(card.id);
  expect(await spends()).toMatchObject({
    calls: [
      { cents: 300, state: 'spent', asked: false, action: 'shop.order sku: TN-1, count: 2' },
      { ...desk, state: 'spent', asked: true, answeredBy },
      { ...desk, state: 'spent', asked: true, answeredBy },
      { cents: 700, state: 'denied', answeredBy },
      { cents: 800, state: 'dropped', answeredBy: null },
    ],
    modelCents: 35.2,
    unlistedCents: 0,
  });
});

test('a long list is cut and adds up, and a log that was copied before spends were kept gets them', async () => {
  const { rig, gurtos, task, spends, page } = await startTask();
  for (let n = 0; n < limits.listedSpends + 3; n++) gurtos.spend(task, { cents: 2 });
  const before = await spends();
  expect(before).toMatchObject({
    calls: { length: limits.listedSpends },
    unlistedCalls: 3,
    unlistedCents: 6,
  });
  const { nextAfter } = await page(task, 400);
  rig.relay.store.run("UPDATE log_cursors SET cursor = cursor ->> 'seq'");
  expect(await spends()).toEqual(before);
  expect((await page(task, nextAfter)).entries).toEqual([]);
});
