import { expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { DECISION, startScene } from '../sw/scene.ts';

const WITHDRAWAL = /^POST .*\/withdrawal$/;

async function withQuestion() {
  const scene = await startScene();
  const approval = await scene.ask('Deploy?');
  const says = (text: string) => scene.phone.card('Deploy?').getByText(text).first().waitFor();
  return { ...scene, approval, says };
}

/** The app gets no answer to its posts, and the test holds a copy of the first to deliver when it likes. */
async function withPostInTheAir() {
  const scene = await withQuestion();
  const { gateway, phone, approval, says } = scene;
  const stopLosing = gateway.intercept(DECISION, () => Promise.reject());
  await phone.tap('Deploy?', 'Approve');
  await says('May have arrived');
  const copy = JSON.parse(gateway.seen(DECISION)[0].body);
  return {
    ...scene,
    stopLosing,
    arrive: () => phone.api('POST', `/api/approvals/${approval.id}/decision`, copy),
  };
}

test('an answer with no reply is withdrawn only once the relay confirms it, and its late copy is refused', async () => {
  const { phone, gateway, says, arrive, stopLosing, statusOf } = await withPostInTheAir();
  const reconnect = gateway.cut();
  await phone.tap('Deploy?', 'Withdraw');
  await says('Not withdrawn yet');
  await phone.page.reload();
  await says('Your approval may have arrived.');

  stopLosing();
  reconnect();
  await phone.card('Deploy?').getByRole('button', { name: 'Deny' }).waitFor();
  expect((await arrive()).status).toBe(409);
  expect(await statusOf('Deploy?')).toBe('pending');
  await phone.tap('Deploy?', 'Approve');
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
});

test('a withdrawal that its answer beat says so, until it is dismissed', async () => {
  const { phone, gateway, says, arrive, shows } = await withPostInTheAir();
  const reconnect = gateway.cut();
  await phone.tap('Deploy?', 'Withdraw');
  await says('Not withdrawn yet');
  await arrive();
  reconnect();
  await says('Too late to withdraw: your approval had already arrived.');
  await phone.page.reload();
  await says('Approved by Phone');
  await phone.tap('Deploy?', 'Dismiss');
  await shows('All clear');
});

test('an allow that may have arrived and grows old is taken back before it is said not to count', async () => {
  const { gateway, phone, says, arrive } = await withPostInTheAir();
  gateway.editState((state) => ({ ...state, now: state.now + limits.allowShelfLifeMs }));
  await phone.page.reload();
  await says('Your approval did not count. It had waited 15 minutes');
  expect(gateway.seen(WITHDRAWAL)).toHaveLength(1);
  expect((await arrive()).status).toBe(409);
});

test('with the relay frozen, an answer never reads as not sent, and the screen ends on what happened', async () => {
  const { relay, phone, says, statusOf, stored } = await withQuestion();
  await phone.card('Deploy?').waitFor();
  process.kill(relay.pid, 'SIGSTOP');
  await phone.tap('Deploy?', 'Approve');
  await says('May have arrived');
  await phone.tap('Deploy?', 'Withdraw');
  await says('Not withdrawn yet');
  process.kill(relay.pid, 'SIGCONT');

  await expect.poll(stored).toMatchObject({ outbox: [] });
  if ((await statusOf('Deploy?')) === 'approved') await says('Too late to withdraw');
  else await phone.card('Deploy?').getByRole('button', { name: 'Approve' }).waitFor();
});

test('a denial that lost says that it did not count, even once the state has forgotten its approval', async () => {
  const { phone, gateway, approval, says, shows, answerOnLaptop } = await withQuestion();
  await phone.card('Deploy?').waitFor();
  const reconnect = gateway.cut();
  await shows('Offline');
  await phone.tap('Deploy?', 'Deny');
  await says('Not sent yet');
  expect(gateway.seen(DECISION)).toEqual([]);
  await answerOnLaptop(approval, 'allow');
  reconnect();
  await says('Your denial did not count.');

  gateway.editState((state) => ({ ...state, approvals: [] }));
  const polls = gateway.seen(/wait=25/).length;
  await phone.page.reload();
  await expect.poll(() => gateway.seen(/wait=25/).length).toBeGreaterThan(polls);
  await says('Approved by Laptop');
  await says('Your denial did not count.');
});

test.each([
  ['the box turns out to have been answered first', { status: 'approved', verdict: 'allow' }],
  ['a denial with another note takes its place', { status: 'denied', verdict: 'deny', note: 'Use staging' }],
])('so does a denial that the relay took, when %s', async (_case, outcome) => {
  const { phone, gateway, approval, says } = await withQuestion();
  const sending = { ...approval, status: 'sending', verdict: 'deny', answeredByDeviceId: phone.device.id };
  gateway.intercept(DECISION, () => Response.json({ approval: sending }, { status: 202 }));
  await phone.tap('Deploy?', 'Deny');
  await says('not confirmed yet');
  gateway.editState((state) => ({
    ...state,
    approvals: [{ ...approval, ...outcome }],
  }));
  await phone.page.reload();
  await says('Your denial did not count.');
});

test('so does a denial that repeated that of another device', async () => {
  const { phone, gateway, approval, says } = await withQuestion();
  const sending = { ...approval, status: 'sending', verdict: 'deny', answeredByDeviceId: 'tablet' };
  gateway.intercept(DECISION, () => Response.json({ approval: sending }, { status: 202 }));
  await phone.tap('Deploy?', 'Deny');
  await says('not confirmed yet');
  gateway.editState((state) => ({
    ...state,
    approvals: [{ ...approval, status: 'approved', verdict: 'allow' }],
  }));
  await phone.page.reload();
  await says('Your denial did not count.');
});

test('and one whose reply is overtaken by the news that it was overturned', async () => {
  const { phone, gateway, approval, says, stored, answerOnLaptop } = await withQuestion();
  const sending = { ...approval, status: 'sending', verdict: 'deny', answeredByDeviceId: phone.device.id };
  gateway.intercept(DECISION, async () => {
    await answerOnLaptop(approval, 'allow');
    while ((await stored()).approvals[0].status !== 'approved');
    return Response.json({ approval: sending }, { status: 202 });
  });
  await phone.tap('Deploy?', 'Deny');
  await says('Your denial did not count.');
});

test.each(['in the reply', 'later'])(
  'an answer that was posted to a box, and whose request ended unconfirmed, says just that %s',
  async (when) => {
    const { phone, gateway, approval, says } = await withQuestion();
    const mine = { ...approval, verdict: 'allow', answeredByDeviceId: phone.device.id };
    const ended = { ...mine, status: 'withdrawn', reason: 'Its session is gone.', settledAt: Date.now() };
    gateway.intercept(DECISION, () =>
      when === 'later'
        ? Response.json({ approval: { ...mine, status: 'sending' } }, { status: 202 })
        : Response.json(
            { error: { code: 'too_late', message: 'Too late.' }, approval: ended },
            { status: 409 },
          ),
    );
    await phone.tap('Deploy?', 'Approve');
    await says(when === 'later' ? 'not confirmed yet' : 'The request ended');
    gateway.editState((state) => ({ ...state, approvals: [ended] }));
    await phone.page.reload();
    await says('The request ended before your approval was confirmed.');
    await says('Its session is gone.');
  },
);

test('a revoked device is told that its queued answer was dropped', async () => {
  const { relay, phone, gateway, says, shows, statusOf } = await withQuestion();
  await phone.card('Deploy?').waitFor();
  const reconnect = gateway.cut();
  await shows('Offline');
  await phone.tap('Deploy?', 'Approve');
  await says('Not sent yet');
  await relay.nod('devices', 'revoke', 'Phone');
  reconnect();
  await shows('Your queued approval was dropped. The relay no longer accepts this device');
  expect(await statusOf('Deploy?')).toBe('pending');
});
