import { expect, test } from 'vitest';
import { startAgent } from '../support/agent.ts';
import { openPhone } from '../support/phone.ts';
import { startPushService } from '../support/push-service.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { addGurtos } from '../support/spenders.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

test('tole, GurtOS and the desk share one inbox, and each is decided from a notification button', async () => {
  const agent = await startAgent(() => startSimulatedTole({ generation: 'current' }));
  const pushService = await startPushService();
  const relay = await startRelay({ tole: agent.tole, pushOrigins: [pushService.origin] });
  const [gurtos, phone] = await Promise.all([
    addGurtos(relay),
    openPhone(relay, { name: 'Pixel', ownBrowser: true }),
  ]);
  const subscriber = await phone.subscribe(pushService);

  const write = await agent.asksToWrite('a.txt', 'hello');
  const task = gurtos.addTask({ budgetCents: 100 });
  const order = gurtos.spend(task, { cents: 450, payee: 'Acme' });
  const spending = runNod(['spend', '3', '--to', 'Inkwell', '--data', relay.dataDir, '--', 'node', '-v']);
  const subjects = ['a.txt', 'Acme', 'Inkwell'];
  for (const text of subjects) await phone.card(text).waitFor();
  await phone.page.getByText('3 waiting').waitFor();

  await phone.closePages();
  // In one burst, as a phone that wakes gets them.
  for (let pushes = 0; pushes < 3; pushes++) await phone.deliver(await subscriber.next());
  for (const text of subjects) await phone.notification(text);

  await phone.press('a.txt', 'Approve');
  await expect.poll(write.written).toBe('hello');
  expect(task.costCents).toBe(0);
  await phone.press('Acme', 'Approve $4.50');
  await expect.poll(() => [order.state, task.costCents]).toEqual(['approved', 450]);
  await phone.press('Inkwell', 'Approve $3.00');
  expect(await spending).toMatchObject({ code: 0, stdout: expect.stringMatching(/^v\d+/) });

  const decided = {
    status: 'approved',
    answeredBy: expect.stringContaining('Pixel'),
    answeredVia: 'notification',
  };
  await expect
    .poll(async () => (await phone.api('GET', '/api/state')).body.approvals)
    .toMatchObject([decided, decided, decided]);
  expect(phone.pages()).toEqual([]);
});
