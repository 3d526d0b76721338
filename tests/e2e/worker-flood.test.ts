import { expect, test } from 'vitest';
import { edited, startSubscribed, watchPushEvents } from '../sw/push-scene.ts';

test('the oldest notification makes room for the twenty-first, and the summary goes once twenty are left', async () => {
  const { relay, phone, laptop, next, answerOnLaptop, shows } = await startSubscribed();
  const agent = relay.terminal;
  const pushesEnded = await watchPushEvents(phone);
  const steps = Array.from({ length: 21 }, (_, n) => `Step ${n + 1}?`);
  const onScreen = async () =>
    (await phone.notifications()).map(({ body }) => /Step.*|The older/.exec(body)[0]);
  for (const question of steps) {
    await agent('POST', '/agent/ask', { question, waitSeconds: 0 });
    await phone.deliver(await next('ask'));
  }
  await pushesEnded();
  await phone.deliver(await next('summary'));
  await phone.notification('More approvals');
  await expect.poll(onScreen).toEqual([...steps.slice(1), 'The older']);

  await pushesEnded();
  const { approvals } = (await laptop.api('GET', '/api/state')).body;
  await answerOnLaptop(approvals[0], 'deny');
  await shows('20 waiting');
  await phone.page.reload();
  await expect.poll(onScreen).toEqual(steps.slice(1));
});

test('the summary of a pause goes once nothing waits, unless it counts what was held back', async () => {
  const { phone, ask, next, answerOnLaptop, shows } = await startSubscribed();
  const pushesEnded = await watchPushEvents(phone);
  const approval = await ask('Deploy?');
  const push = await next('ask');
  await shows('Deploy?');
  for (const [title, heldBack] of [['Only waiting'], ['And a failure', 1]] as const) {
    await phone.deliver(edited(push, { type: 'waiting', id: undefined, heldBack }, { title, tag: title }));
    await phone.notification(title);
    await pushesEnded();
  }
  await answerOnLaptop(approval, 'deny');
  await shows('All clear');
  await phone.page.reload();
  await expect
    .poll(async () => (await phone.notifications()).map(({ title }) => title))
    .toEqual(['And a failure']);
});

test('a notice shows as a notification, and only the newest four stay', async () => {
  const { relay, phone, next } = await startSubscribed();
  const pushesEnded = await watchPushEvents(phone);
  const backups = [1, 2, 3, 4, 5].map((n) => `Backup ${n} finished`);
  for (const text of backups) {
    await relay.nod('notify', text);
    await phone.deliver(await next('notice'));
    await pushesEnded();
  }
  await expect
    .poll(async () => (await phone.notifications()).map(({ title }) => title))
    .toEqual(backups.slice(1));
});
