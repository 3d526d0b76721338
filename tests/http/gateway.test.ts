import { expect, test } from 'vitest';
import { WRAPPED_TYPE, wrapBody } from '#protocol/gateway.ts';
import { limits } from '#protocol/limits.ts';
import { startRig } from '../support/rig.ts';

test('a token counts in either header, and a 401 says whether one of ours came', async () => {
  const rig = await startRig();
  const { token } = rig.pair();
  const get = async (headers) => {
    const reply = await fetch(`${rig.url}/api/me`, { headers });
    return [reply.status, (await reply.json()).tokenArrived];
  };
  const revoked = `nod_${'a'.repeat(43)}`;
  expect(await get({ authorization: `Bearer ${token}` })).toEqual([200, undefined]);
  for (const authorization of ['Basic YTpi', 'Bearer a.gateways.own']) {
    expect(await get({ authorization, 'x-nod-token': token })).toEqual([200, undefined]);
    expect(await get({ authorization, 'x-nod-token': revoked })).toEqual([401, true]);
    expect(await get({ authorization })).toEqual([401, false]);
  }
  expect(await get({ authorization: `Bearer ${revoked}` })).toEqual([401, true]);
  expect(await get({})).toEqual([401, false]);
});

test('a wrapped request counts as the one inside it, with the same checks and limits', async () => {
  const rig = await startRig();
  const { token } = rig.pair();
  const post = async (path, body) => {
    const headers = { 'content-type': WRAPPED_TYPE, authorization: 'Basic YTpi' };
    const reply = await fetch(rig.url + path, { method: 'POST', headers, body, duplex: 'half' });
    return [reply.status, await reply.json().catch(() => undefined)];
  };
  const hide = (hideDetails) => wrapBody('PATCH', token, JSON.stringify({ hideDetails }));
  const hides = (hideDetails) => [200, { device: { preferences: { hideDetails } } }];
  expect(await post('/api/me', hide(true))).toMatchObject(hides(true));
  expect(await post('/api/me', wrapBody('GET', token))).toMatchObject(hides(true));
  const byteByByte = ReadableStream.from([...Buffer.from(hide(false))].map((byte) => Uint8Array.of(byte)));
  expect(await post('/api/me', byteByByte)).toMatchObject(hides(false));

  const padded = (bytes) => wrapBody('PATCH', token, '{}'.padEnd(bytes));
  expect((await post('/api/me', padded(limits.bodyBytes)))[0]).toBe(200);
  expect((await post('/api/me', padded(limits.bodyBytes + 1)))[0]).toBe(413);
  for (const body of ['', token, `TRACE ${token}\n`, `POST ${'x'.repeat(5000)}\n`, 'POST \0\n'])
    expect(await post('/api/approvals/a/decision', body)).toMatchObject([401, { tokenArrived: false }]);

  expect((await post('/api/me', wrapBody('DELETE', token)))[0]).toBe(204);
  expect(await post('/api/me', wrapBody('GET', token))).toMatchObject([401, { tokenArrived: true }]);
});

test('the way back from a login leads only into the app', async () => {
  const rig = await startRig();
  const leadsTo = async (to) =>
    (await fetch(`${rig.url}/sign-in?to=${encodeURIComponent(to)}`, { redirect: 'manual' })).headers.get(
      'location',
    );
  expect(await leadsTo('sessions/box/a%20b')).toBe('./#/sessions/box/a%20b');
  expect(await leadsTo('//other.test/\r\nx: 漢')).toBe('./#///other.test/x');
});
