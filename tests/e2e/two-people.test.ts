import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startPushService } from '../support/push-service.ts';
import { startRelay } from '../support/relay-process.ts';
import { storedIn } from '../sw/scene.ts';

/** Leaves in the outbox what an allow does whose reply was lost, 16 minutes on. */
const storeUnconfirmed = (page, { id, digest }) =>
  page.evaluate(
    (entry) =>
      new Promise((oncomplete, onerror) => {
        const opening = indexedDB.open(`nod-cache:${location.pathname}`);
        opening.onsuccess = () => {
          const tx = opening.result.transaction('outbox', 'readwrite');
          tx.objectStore('outbox').put({ ...entry, decidedAt: Date.now() - 16 * 60_000 });
          Object.assign(tx, { oncomplete, onerror });
          opening.result.close();
        };
      }).then(() => {}),
    {
      ...{ approvalId: id, digest, expiresAt: null, decision: 'allow', via: 'app', answerId: 'lost' },
      ...{ clockOffset: 0, state: 'queued', mayHaveArrived: true },
    },
  );

test('two people allow a deploy, from a notification and from the card, while a third only watches', async () => {
  const service = await startPushService();
  const relay = await startRelay({ pushOrigins: [service.origin] });
  const owner = await relay.pair({ name: 'Laptop' });
  const [ops, other] = await Promise.all([
    openPhone(relay, { name: 'Pixel', role: 'approver', ownBrowser: true }),
    openPhone(relay, { name: 'iPhone', role: 'approver' }),
  ]);
  const assign = ({ device }, person) => owner.api('PUT', `/api/devices/${device.id}/person`, { person });
  await assign(owner, 'security');
  await assign(ops, 'ops');
  await assign(other, 'design');
  const subscriber = await ops.subscribe(service);
  const shows = (phone, text: string) => phone.card('Deploy?').getByText(text, { exact: true }).waitFor();
  const approval = async () =>
    (await owner.api('GET', '/api/state')).body.approvals.find(({ title }) => title === 'Deploy?');

  const script = relay.nod(
    'ask',
    'Deploy?',
    '--approver',
    'ops',
    '--approver',
    'security',
    '--approvals',
    '2',
  );
  await shows(other, 'Needs security and ops');
  await shows(other, 'Waiting for others');
  expect(await other.card('Deploy?').getByRole('button').count()).toBe(0);
  expect(await other.page.title()).toBe('Nod');
  await expect.poll(() => ops.page.title()).toBe('(1) Nod');

  await ops.deliver(await subscriber.next(({ plaintext }) => plaintext.includes('Deploy?')));
  await ops.press('0 of 2', 'Approve');
  await ops.notification(/You allowed this: 1 of 2.*Still needs security/s);
  await shows(ops, 'You allowed this');
  await expect.poll(() => ops.page.title()).toBe('Nod');

  await storeUnconfirmed(ops.page, await approval());
  await ops.page.reload();
  await expect.poll(async () => (await storedIn(ops.page)).outbox).toEqual([]);
  expect((await storedIn(ops.page)).notes).toEqual([]);
  expect((await approval()).allowedBy).toHaveLength(1);

  await ops.tap('Deploy?', 'Withdraw');
  await shows(other, '0 of 2 allowed');
  const { id, digest } = await approval();
  await ops.api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest });
  await shows(other, '1 of 2 allowed: ops');

  await assign(other, 'security');
  await other.tap('Deploy?', 'Approve');
  expect((await script).code).toBe(0);
  await ops.page.goto(`${relay.url}/#/history/${id}`);
  await ops.page.getByText('security (iPhone) chose Approve').waitFor();
  await ops.page.getByText('The allow from ops was withdrawn.').waitFor();
});
