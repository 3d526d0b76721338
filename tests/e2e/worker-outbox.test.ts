import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { DECISION, startScene } from '../sw/scene.ts';

async function queuedOffline(answers: Record<string, string>) {
  const scene = await startScene();
  const { phone, gateway, ask } = scene;
  const approvals = [];
  for (const question of Object.keys(answers)) {
    approvals.push(await ask(question));
    await phone.card(question).waitFor();
  }
  const reconnect = gateway.cut();
  await scene.shows('Offline');
  for (const [question, button] of Object.entries(answers)) {
    await phone.tap(question, button);
    await phone.card(question).getByText('Queued').waitFor();
  }
  return { ...scene, approvals, reconnect };
}

test('an allow that waited 15 minutes is asked again, while a denial as old is sent', async () => {
  const { phone, gateway, reconnect, statusOf, stored } = await queuedOffline({
    'Deploy?': 'Approve',
    'Drop?': 'Deny',
  });
  gateway.editState((state) => ({ ...state, now: state.now + limits.allowShelfLifeMs }));
  const stillDown = gateway.intercept(DECISION, () => Promise.reject());
  reconnect();
  await phone.page.reload();

  await phone.card('Deploy?').getByText('waited 15 minutes').waitFor();
  stillDown();
  await expect.poll(() => statusOf('Drop?')).toBe('denied');
  expect(await statusOf('Deploy?')).toBe('pending');

  await phone.tap('Deploy?', 'Approve');
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
  await expect.poll(stored).toMatchObject({ outbox: [], notes: [] });
});

test('a withdrawn decision is never sent, and the one beside it is', async () => {
  const { phone, reconnect, statusOf, stored } = await queuedOffline({
    'Deploy?': 'Approve',
    'Tag?': 'Approve',
  });
  await phone.tap('Deploy?', 'Withdraw');
  await expect.poll(async () => (await stored()).outbox).toHaveLength(1);
  reconnect();

  await expect.poll(() => statusOf('Tag?')).toBe('approved');
  await expect.poll(stored).toMatchObject({ outbox: [] });
  expect(await statusOf('Deploy?')).toBe('pending');
});

test('a queued decision that lost says who won', async () => {
  const { phone, approvals, answerOnLaptop, reconnect, stored } = await queuedOffline({
    'Deploy?': 'Approve',
  });
  await answerOnLaptop(approvals[0], 'deny');
  reconnect();

  await phone.card('Deploy?').getByText('Denied by Laptop').first().waitFor();
  await expect.poll(stored).toMatchObject({ outbox: [], notes: [{ approvalId: approvals[0].id }] });
});

test('replies from a proxy or a captive portal wipe nothing and lose no decision', async () => {
  const { gateway, reconnect, statusOf, stored } = await queuedOffline({ 'Deploy?': 'Approve' });
  const impostors = [
    () => new Response('<h1>Sign in</h1>', { status: 200 }),
    () => new Response('<h1>Unauthorized</h1>', { status: 401 }),
    () => Response.json({ error: 'unauthorized' }, { status: 401 }),
    () => new Response('Not found', { status: 404 }),
    () => Response.json({ ok: true }),
    () => new Response('Bad gateway', { status: 502 }),
  ];
  gateway.intercept(DECISION, (forward) => impostors.shift()?.() ?? forward());
  reconnect();

  await expect.poll(() => statusOf('Deploy?'), { timeout: 40_000 }).toBe('approved');
  expect(impostors).toEqual([]);
  await expect.poll(stored).toMatchObject({ account: [{}], outbox: [], notes: [] });
});

test('a decision that the worker was killed over is sent again', async () => {
  const { phone, gateway, ask, statusOf, stored } = await startScene();
  await ask('Deploy?');
  const stopHanging = gateway.intercept(DECISION, () => new Promise(() => {}));
  await phone.tap('Deploy?', 'Approve');
  await expect.poll(() => gateway.seen(DECISION)).toHaveLength(1);
  stopHanging();
  await phone.worker.cdp.send('ServiceWorker.stopAllWorkers');

  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
  await expect.poll(stored).toMatchObject({ outbox: [] });
});
