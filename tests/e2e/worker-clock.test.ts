import { expect, test } from 'vitest';
import { setClockOff } from '../sw/phone-clock.ts';
import { startSubscribed, watchWorker } from '../sw/push-scene.ts';
import { DECISION } from '../sw/scene.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

async function withDeadline() {
  const scene = await startSubscribed();
  await scene.ask('Deploy?', '--timeout', `${(40 * MINUTE) / 1000}`);
  return { ...scene, card: () => scene.phone.card('Deploy?') };
}

test('a clock an hour ahead or behind changes no countdown, age or shelf life', async () => {
  const { phone, gateway, card, shows, stored, statusOf } = await withDeadline();
  for (const off of [-HOUR, HOUR]) {
    // Set while the app is open and nothing happens on the relay.
    await setClockOff(phone, off);
    await expect
      .poll(async () => Math.round((await stored()).cursor[0].clockOffset / HOUR))
      .toBe(-off / HOUR);
    const reconnect = gateway.cut();
    await phone.page.reload();
    await shows('Last updated just now');
    expect(await card().textContent()).toMatch(/(40|3\d):\d\d left/);
    await phone.tap('Deploy?', 'Approve');
    await card().getByText('Approval queued').waitFor();

    await setClockOff(phone, off + 13 * MINUTE);
    await shows(/Last updated 1[34] min/);
    expect((await stored()).outbox).toHaveLength(1);
    await setClockOff(phone, off + 15 * MINUTE);
    await card().getByText('waited 15 minutes').waitFor();
    reconnect();
  }

  await setClockOff(phone, -HOUR);
  await expect.poll(async () => (await stored()).cursor[0].clockOffset).toBeGreaterThan(0);
  expect(await statusOf('Deploy?')).toBe('pending');
  await phone.tap('Deploy?', 'Approve');
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
});

test('a clock changed while the app is closed costs no Approve button, and makes no old allow young', async () => {
  const { phone, gateway, card, next, statusOf } = await withDeadline();
  await card().waitFor();
  await phone.closePages();
  const shown = await watchWorker(phone);
  await setClockOff(phone, HOUR);
  await phone.deliver(await next('ask'));
  await expect.poll(async () => (await shown()).at(-1)?.renotify).toBe(true);
  await expect.poll(phone.notifications).toMatchObject([{ buttons: ['Approve', 'Deny'] }]);

  const reconnect = gateway.cut();
  await phone.press('Deploy?', 'Approve');
  const notSent = await phone.notification('Not confirmed');
  // Twenty minutes pass on the relay, and the phone's clock is set back by as much.
  const tried = gateway.seen(DECISION).length;
  gateway.editState((state) => ({ ...state, now: state.now + 20 * MINUTE }));
  reconnect();
  await phone.press(notSent, 'Retry');
  await phone.notification('waited 15 minutes');
  expect(gateway.seen(DECISION)).toHaveLength(tried);
  expect(await statusOf('Deploy?')).toBe('pending');
});
