import { expect, test } from 'vitest';
import { OBEY_MS, Orders } from '../../server-push-relay/boxes/terminal/orders.ts';
import { LEASE_MS } from '../../server-push-relay/boxes/terminal/prompts.ts';
import { manualClock } from '../support/manual-clock.ts';

const order = { type: 'prompt', text: 'Go on' } as const;

async function listening() {
  const clock = manualClock();
  const orders = new Orders(clock);
  await orders.take('mine', 0);
  const give = () => orders.give('mine', order).catch((error) => error.code);
  return { clock, orders, give };
}

test('an order goes once, to its own session, and is unconfirmed until that session says otherwise', async () => {
  const { clock, orders, give } = await listening();
  const given = give();
  expect(await orders.take('theirs', 0)).toEqual({});
  const { next } = await orders.take('mine', 0);
  expect(next.order).toEqual(order);
  expect(await orders.take('mine', 0)).toEqual({});
  orders.confirm('theirs', next.key);
  await clock.advance();
  await clock.advance(OBEY_MS);
  expect(await given).toBe('unconfirmed');
});

test('an order that nobody took is never sent later, and a bridge that left is refused at once', async () => {
  const { clock, orders, give } = await listening();
  const given = give();
  await clock.advance(LEASE_MS);
  expect(await given).toBe('unavailable');
  expect(await give()).toBe('unsupported');
  expect(await orders.take('mine', 0)).toEqual({});
});

test.each([
  [false, 'refused'],
  [true, 'unconfirmed'],
])('a problem where Codex may have acted: %s', async (mayHaveActed, code) => {
  const { orders, give } = await listening();
  const given = give();
  orders.confirm('mine', (await orders.take('mine', 0)).next.key, { message: 'No.', mayHaveActed });
  expect(await given).toBe(code);
});
