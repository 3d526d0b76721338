import { expect, test } from 'vitest';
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

test('the way back from a login leads only into the app', async () => {
  const rig = await startRig();
  const leadsTo = async (to) =>
    (await fetch(`${rig.url}/sign-in?to=${encodeURIComponent(to)}`, { redirect: 'manual' })).headers.get(
      'location',
    );
  expect(await leadsTo('sessions/box/a%20b')).toBe('./#/sessions/box/a%20b');
  expect(await leadsTo('//other.test/\r\nx: 漢')).toBe('./#///other.test/x');
});
