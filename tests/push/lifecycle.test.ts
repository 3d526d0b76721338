import { expect, test } from 'vitest';
import { MINUTE, startRig, TOLE_URL } from '../support/rig.ts';
import { wiredNtfy } from '../support/wired-ntfy.ts';

const types = ({ received }) => received.map(({ data }) => data.type);
const answerAs = (device, { id, digest }, decision = 'allow') =>
  device.api('POST', `/api/approvals/${id}/decision`, { decision, digest });

test("an answer quietly replaces the other devices' notification, but not Apple's, which would buzz", async () => {
  const rig = await startRig();
  const [phone, laptop] = [rig.subscriber(), rig.subscriber('owner', { name: 'Laptop' })];
  const iphone = rig.subscriber('owner', { host: 'web.push.apple.com' });
  const android = rig.subscriber('owner', { host: 'fcm.googleapis.com' });
  const approval = await rig.asked();
  await answerAs(phone, approval);
  await rig.advance(1_000);
  // Safari on a Mac makes no sound for an ask that leaves it out.
  expect(laptop.received[0].silent).toBe(false);
  expect(laptop.received[1]).toMatchObject({
    title: 'Approved by Pixel',
    silent: true,
    tag: approval.id,
    headers: { Topic: approval.id },
  });
  for (const device of [phone, iphone]) expect(types(device)).not.toContain('outcome');
  for (const device of [iphone, android]) expect(device.received[0].headers.Topic).toBeUndefined();
});

test('the device that answered is told the outcome when the box took its time', async () => {
  const rig = await startRig();
  const phone = rig.subscriber();
  const approval = await rig.asked();
  rig.network.down.add(TOLE_URL);
  await rig.advance(3_000);
  await answerAs(phone, approval, 'deny');
  await rig.advance(10_000);
  rig.network.down.clear();
  await rig.advance(10_000);
  expect(phone.received.at(-1).title).toBe('Denied by Pixel');
});

test('one reminder comes before the deadline, across a restart too', async () => {
  const rig = await startRig();
  const phone = rig.subscriber();
  const { expiresAt } = await rig.asked();
  await rig.advance(13 * MINUTE);
  await rig.restart();
  await rig.advance(3 * MINUTE);
  expect(phone.received.map(({ title }) => title)).toEqual([
    'Create notes.txt',
    expect.stringMatching(/^Expires soon: Create notes\.txt/),
    'Expired',
  ]);
  expect(expiresAt - phone.received[1].data.sentAt).toBeGreaterThan(2 * MINUTE);
});

test('with details hidden, no push holds more than the name of the box', async () => {
  const rig = await startRig();
  const phone = rig.subscriber();
  await phone.api('PATCH', '/api/me', { hideDetails: true });
  await rig.decide(await rig.asked(), 'allow', { ms: 3_000 });
  expect(types(phone)).toEqual(['ask', 'outcome', 'turn']);
  expect(phone.received[0]).toMatchObject({ title: 'tole', data: { actions: [{ action: 'review' }] } });
  expect(phone.received.map(({ plaintext }) => plaintext).join()).not.toMatch(/notes\.txt|Pixel|Approved/);
});

test('a test push says what the push service said', async () => {
  const rig = await startRig();
  const phone = rig.subscriber('viewer');
  const { body } = await phone.api('POST', '/api/push/test');
  expect(body).toEqual({ accepted: true, error: null, testId: phone.received[0].data.testId });
  phone.reply = 403;
  expect((await phone.api('POST', '/api/push/test')).body).toMatchObject({
    accepted: false,
    error: expect.stringContaining('403'),
  });
  expect((await phone.api('POST', '/api/push/test', { deviceId: rig.subscriber().device.id })).status).toBe(
    403,
  );
});

test('an ntfy button decides once, only by POST, and its message is updated', async () => {
  const rig = await startRig();
  const { messages, press, device } = await wiredNtfy(rig, { token: ' tk_secret\n' });
  const { remoteId } = await rig.asked();
  expect(device.push.topicUrl).toMatch(/^https:\/\/ntfy\.test\/nod-[0-9a-f]{32}$/);
  expect(messages[0].authorization).toBe('Bearer tk_secret');
  const [approve, deny] = messages[0].actions;
  expect([await press(approve, 'GET'), rig.approval(remoteId).status]).toEqual([404, 'pending']);
  expect([await press(approve), await press(approve), await press(deny)]).toEqual([200, 200, 409]);
  await rig.advance();
  expect(rig.tole.decisions).toHaveLength(1);
  expect(messages[1]).toMatchObject({
    title: 'Approved by ntfy',
    sequence_id: messages[0].sequence_id,
    priority: 1,
  });
  expect(messages[1].actions).toBeUndefined();
});

test('a button dies with its asking and with its channel', async () => {
  const rig = await startRig();
  const { messages, press, device } = await wiredNtfy(rig);
  await rig.asked();
  rig.tole.fault(/decision/, { status: 403 }, { times: 1 });
  expect(await press(messages[0].actions[0])).toBe(409);
  await rig.advance();
  expect(await press(messages[0].actions[0])).toBe(409);
  rig.relay.devices.revoke(device.id);
  expect(await press(messages[1].actions[0])).toBe(401);
  expect(rig.tole.applied).toEqual([]);
});

test('an ntfy server has to be https and public too', async () => {
  const rig = await startRig();
  for (const server of ['http://ntfy.test', 'https://10.0.0.1', 'not an address']) {
    expect((await rig.pair().api('POST', '/api/ntfy-channels', { server })).status).toBe(400);
  }
  expect(rig.relay.devices.all().map(({ role }) => role)).not.toContain('approver');
});
