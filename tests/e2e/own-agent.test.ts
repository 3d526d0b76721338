import { expect, test } from 'vitest';
import { remoteRelay } from '../../server-push-relay/system/relay-link.ts';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { postLink, reportEvent } from '../support/terminal-link.ts';
import { storedIn } from '../sw/scene.ts';

test('an approver reads and prompts their own agent, and keeps nothing of it once the device is another’s', async () => {
  const relay = await startRelay();
  const owner = await relay.pair({ name: 'Laptop' });
  const { page } = await openPhone(relay, { role: 'approver' });
  const { id } = (await owner.api('GET', '/api/devices')).body.devices.find(
    ({ role }) => role === 'approver',
  );
  const assign = (person) => owner.api('PUT', `/api/devices/${id}/person`, { person });
  await assign('Ann');
  const { token, agent } = await relay.terminal('POST', '/api/agents', { name: 'laptop', person: 'Ann' });
  const [link, session] = [remoteRelay(relay.url, token), { agent: 'claude', id: 's' }];
  const listen = (waitSeconds) => postLink(link, 'orders', { session, takes: ['prompt'], waitSeconds });
  await reportEvent(link, session, { type: 'began', text: 'Private prompt' });
  await reportEvent(link, session, { type: 'ended', status: 'answered', answer: 'Private answer' });
  await listen(0);
  const order = (async () => {
    for (;;) {
      const { next } = await listen(20);
      if (next) return next;
    }
  })();

  await page.evaluate((id) => location.assign(`#/sessions/claude_terminal/${id}.s`), agent.id);
  await page.getByText('Private answer').first().waitFor();
  await page.getByLabel('Next prompt').fill('Go on');
  await page.getByRole('button', { name: 'Send', exact: true }).click();
  const next = await order;
  expect(next.order).toEqual({ type: 'prompt', text: 'Go on' });
  await postLink(link, 'confirm', { session, key: next.key });
  await expect.poll(() => page.getByLabel('Next prompt').evaluateAll((all) => all[0]?.value ?? '')).toBe('');
  await expect.poll(async () => (await storedIn(page)).details).toHaveLength(1);

  await page.evaluate(() => location.assign('#/sessions'));
  await page.getByRole('link', { name: 'Private prompt' }).waitFor();
  await assign('Bob');
  await expect.poll(async () => JSON.stringify(await storedIn(page))).not.toContain('Private');
});
