import { expect, test } from 'vitest';
import { send } from '../../server-push-relay/system/network.ts';
import { loopbackServer } from '../support/loopback-server.ts';

const failureOf = (url, options = {}) =>
  send({ method: 'POST', url, body: '{}', ...options }).catch(({ failure }) => failure);

test('a failure says whether the request can have arrived', async () => {
  const gone = await loopbackServer(() => {});
  await gone.close();
  const rude = await loopbackServer((request) => request.socket.destroy());
  const cut = await loopbackServer((request, response) =>
    response.write('{', () => request.socket.destroy()),
  );
  const silent = await loopbackServer(() => {});
  const endless = await loopbackServer((_request, response) => response.write('x'.repeat(100)));

  expect(await failureOf(gone.url)).toBe('unsent');
  expect(await failureOf(rude.url)).toBe('closed');
  expect(await failureOf(cut.url)).toBe('closed');
  expect(await failureOf(silent.url, { timeoutMs: 500 })).toBe('abandoned');
  expect(await failureOf(endless.url, { maxReplyBytes: 99 })).toBe('abandoned');
});
