import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { startGateway } from '../sw/gateway.ts';
import { startScene, storedIn } from '../sw/scene.ts';

const WIPED = {
  changes: [],
  details: [],
  pictures: [],
  rules: [],
  texts: [],
  drafts: [],
  transcripts: [],
  views: [],
  account: [],
  approvals: [],
  boxes: [],
  cursor: [],
  notes: [],
  outbox: [],
  sessions: [],
};

async function withCachedApproval() {
  const scene = await startScene();
  await scene.ask('Deploy?');
  await scene.phone.card('Deploy?').waitFor();
  return scene;
}

async function signOut({ page, goTo }) {
  await goTo('Settings');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByRole('button', { name: 'Yes, sign out' }).click();
}

test('signing out revokes the device and wipes it', async () => {
  const { phone, stored } = await withCachedApproval();
  await signOut(phone);
  await expect.poll(stored).toEqual({ ...WIPED, signedOut: [{ reason: null }] });
  expect((await phone.api('GET', '/api/me')).status).toBe(401);
});

test('signing out offline wipes too, and says that the relay was not told', async () => {
  const { phone, gateway, stored, shows } = await withCachedApproval();
  gateway.cut();
  await signOut(phone);
  await shows('the relay could not be told');
  expect(await stored()).toMatchObject(WIPED);
});

test('a revoked device is wiped and told why', async () => {
  const { phone, laptop, stored, shows } = await withCachedApproval();
  await laptop.api('DELETE', `/api/devices/${phone.device.id}`);
  await shows('it was revoked');
  expect(await stored()).toMatchObject(WIPED);
});

test("a proxy's 401 signs nobody out", async () => {
  const { phone, gateway, stored, shows } = await withCachedApproval();
  gateway.intercept(/api\//, () => new Response('<h1>Sign in</h1>', { status: 401 }));
  await phone.page.reload();
  await shows('Sign-in needed');
  expect(await stored()).toMatchObject({ account: [{}], approvals: [{ status: 'pending' }] });
});

test('evicted storage ends on the pairing screen, with the reason', async () => {
  const { phone, gateway, ask, shows, stored } = await withCachedApproval();
  await phone.worker.cdp.send('Storage.clearDataForOrigin', {
    origin: gateway.origin,
    storageTypes: 'indexeddb',
  });
  await ask('Tag?');
  await shows('The browser cleared');
  expect(await stored()).toMatchObject(WIPED);
});

test('two relays under one origin do not mix', async () => {
  const [outer, inner] = await Promise.all([startRelay(), startRelay()]);
  const { origin } = await startGateway({ '/a/b': inner.url, '/a': outer.url });
  const phone = await openPhone(outer, { url: `${origin}/a` });
  const [outerPage, outerToken] = [phone.page, phone.token];
  await phone.open();
  await phone.pair(`${origin}/a/b/#/pair/${await inner.pairingCode()}`);

  inner.nod('ask', 'Deploy?');
  await phone.card('Deploy?').waitFor();
  expect(await storedIn(outerPage)).toMatchObject({ account: [{ token: outerToken }], approvals: [] });
});
