import { expect, test } from 'vitest';
import { scriptedCommand } from '../support/acp/rig.ts';
import { softwarePasskey } from '../support/authenticator.ts';
import { openPhone } from '../support/phone.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { tempDir } from '../support/temp.ts';
import { addAuthenticator } from '../sw/authenticator.ts';
import { startGateway } from '../sw/gateway.ts';
import { DECISION, storedIn } from '../sw/scene.ts';

const APPROVE = 'Approve with passkey';

/** WebAuthn takes `localhost` as a site, and never an IP address. */
async function startOnLocalhost() {
  const relays = {};
  const gateway = await startGateway(relays);
  const url = `${gateway.origin.replace('127.0.0.1', 'localhost')}/nod`;
  const relay = await startRelay({ args: ['--url', `${url}/`] });
  relays['/nod'] = relay.url;
  const phone = await openPhone(relay, { url });
  const find = async (question: string) =>
    (await phone.api('GET', '/api/state')).body.approvals.find(({ detail }) => detail.includes(question));
  return {
    ...{ relay, gateway, phone, find },
    page: phone.page,
    authenticator: await addAuthenticator(phone.page),
    press: (name: string) => phone.page.getByRole('button', { name, exact: true }).click(),
    async ask(question: string) {
      relay.nod('ask', question);
      await phone.card(question).waitFor();
      return find(question);
    },
  };
}

const cancelOnce = (page, prompt: 'create' | 'get') =>
  page.evaluate((name) => {
    navigator.credentials[name] = () => {
      delete navigator.credentials[name];
      return Promise.reject(new DOMException('', 'NotAllowedError'));
    };
  }, prompt);

async function startGated() {
  const scene = await startOnLocalhost();
  const { phone, page, press } = scene;
  await phone.goTo('Settings', 'Passkeys');
  await press('Add a passkey');
  await page.getByText('Not used yet').waitFor();
  await page.getByRole('radio', { name: 'All:' }).click();
  await page.getByRole('radio', { name: 'All:', checked: true }).waitFor();
  await phone.goTo('Inbox');
  return scene;
}

test('a gated allow passes with a verified passkey, and stays pending with an unverified one', async () => {
  const { phone, authenticator, ask, find } = await startGated();
  await ask('Deploy?');

  await authenticator.skipVerification(true);
  await phone.tap('Deploy?', APPROVE);
  await phone.card('Deploy?').getByRole('alert').waitFor();
  expect((await find('Deploy?')).status).toBe('pending');
  expect((await storedIn(phone.page)).outbox).toEqual([]);

  await authenticator.skipVerification(false);
  await phone.tap('Deploy?', APPROVE);
  await phone.card('Approved by Phone').waitFor();
  expect(await find('Deploy?')).toMatchObject({ status: 'approved', answeredVia: 'passkey' });
});

test('an assertion is refused without verification, for another approval, and a second time', async () => {
  const { phone, authenticator, ask, find } = await startGated();
  const [deploy, drop] = [await ask('Deploy?'), await ask('Drop?')];
  const allow = ({ id, digest }, passkey?) =>
    phone.api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest, passkey });
  const assertionFor = async (approval) => authenticator.answer((await allow(approval)).body.challenge);
  const refused = { status: 403, body: { error: { code: 'passkey_refused' } } };

  await authenticator.skipVerification(true);
  expect(await allow(deploy, await assertionFor(deploy))).toMatchObject(refused);
  await authenticator.skipVerification(false);
  expect(await allow(drop, await assertionFor(deploy))).toMatchObject(refused);

  const used = await assertionFor(deploy);
  expect((await allow(deploy, used)).status).toBeLessThan(300);
  expect(await allow(drop, used)).toMatchObject(refused);
  expect((await find('Drop?')).status).toBe('pending');

  const invite = (passkey?) => phone.api('POST', '/api/pairing-codes', { passkey });
  const once = await authenticator.answer((await invite()).body.challenge);
  expect((await invite(once)).status).toBe(200);
  expect(await invite(once)).toMatchObject(refused);
});

test('a cancelled prompt leaves it pending, and offline only Deny is on offer', async () => {
  const { phone, page, gateway, ask, find } = await startGated();
  await ask('Deploy?');
  await cancelOnce(page, 'get');
  await phone.tap('Deploy?', APPROVE);
  await phone.card('cancelled').waitFor();
  expect(gateway.seen(DECISION)).toHaveLength(1);

  const reconnect = gateway.cut();
  await page.getByRole('button', { name: 'Approve when online', disabled: true }).waitFor();
  await phone.tap('Deploy?', 'Deny');
  reconnect();
  await expect.poll(async () => (await find('Deploy?')).status).toBe('denied');
});

test('an allow queued before the gate closed asks to be confirmed, with a passkey added by code', async () => {
  const { relay, phone, page, gateway, ask, press } = await startOnLocalhost();
  await ask('Deploy?');
  const reconnect = gateway.cut();
  await phone.tap('Deploy?', 'Approve');
  await phone.card('Approval queued').waitFor();
  await relay.nod('passkey', 'policy', 'all');
  reconnect();
  await phone.card('Confirm it in Nod').waitFor();
  await phone.tap('Deploy?', APPROVE);
  await phone.card('none is enrolled').waitFor();

  await phone.goTo('Settings', 'Passkeys');
  await press('Add with a code');
  const [code] = /\w{4}-\w{4}/.exec((await relay.nod('passkey', 'invite')).stdout);
  await page.getByLabel('Code', { exact: true }).fill(code);
  await cancelOnce(page, 'create');
  await press('Continue');
  await page.getByText('no passkey was added').waitFor();
  await press('Continue');
  await page.getByText('Not used yet').waitFor();
  await phone.goTo('Inbox');
  await phone.tap('Deploy?', APPROVE);
  await phone.card('Approved by Phone').waitFor();
  expect((await storedIn(page)).notes).toEqual([]);
});

test('pairing a device, loosening the policy and removing the passkey each pass with it', async () => {
  const { phone, page, press } = await startGated();
  await phone.goTo('Settings', 'Devices');
  await press('Pair another device');
  await press('Show a code');
  await page.getByRole('img', { name: 'QR code' }).waitFor();
  await phone.goTo('Settings', 'Passkeys');
  await page.getByRole('radio', { name: 'Off:' }).click();
  await page.getByRole('radio', { name: 'Off:', checked: true }).waitFor();
  await press('Remove the passkey of Phone');
  await press('Yes, remove');
  await expect
    .poll(async () => (await phone.api('GET', '/api/gate')).body)
    .toMatchObject({ policy: 'off', passkeys: [] });
});

test('a second device follows the passkeys and policy of the first, and is told how to add its own', async () => {
  const { relay, phone, page, press } = await startOnLocalhost();
  await phone.goTo('Settings', 'Passkeys');
  await page.getByRole('radio', { name: 'Off:', checked: true }).waitFor();
  const { body: gate } = await phone.api('GET', '/api/gate');
  const laptop = await relay.pair({ name: 'Laptop' });
  const { options } = (await laptop.api('POST', '/api/passkeys/options')).body;
  await laptop.api('POST', '/api/passkeys', { credential: softwarePasskey(gate.origin).create(options) });
  await laptop.api('PUT', '/api/gate', { policy: 'all' });
  await page.getByRole('radio', { name: 'All:', checked: true }).waitFor();

  await cancelOnce(page, 'get');
  await press('Add a passkey');
  await page.getByRole('alert').getByText('nod passkey invite').waitFor();
});

test('at another address, settings names the one where passkeys work', async () => {
  const { page, goTo } = await openPhone(await startRelay({ args: ['--url', 'https://nod.example/'] }));
  await goTo('Settings', 'Passkeys');
  await page.getByText('Passkeys work only at https://nod.example').waitFor();
  expect(await page.getByRole('button', { name: 'Add a passkey' }).count()).toBe(0);
});

test('loosening an agent’s mode takes a verified passkey, and tightening it takes none', async () => {
  const { relay, phone, page, authenticator, press } = await startGated();
  const flags = ['--name', 'Agent', '--workspace', tempDir(), '--data', relay.dataDir];
  const adding = runNod(['box', 'add', ...flags, '--', ...scriptedCommand('claude')]);
  await phone.tap('Add an agent', APPROVE);
  expect((await adding).code).toBe(0);
  await sessionScreens(page).start('hello');

  await authenticator.skipVerification(true);
  await press('Details');
  await press('Mode: default');
  await page.getByRole('radio', { name: 'acceptEdits' }).check();
  await press('Use this mode');
  await page.getByRole('dialog').getByRole('alert').waitFor();
  expect(await page.getByText('In this mode the agent may').count()).toBe(0);
  await authenticator.skipVerification(false);
  await press('Use this mode');

  await press('Mode: acceptEdits');
  await authenticator.skipVerification(true);
  await page.getByRole('radio', { name: 'plan' }).check();
  await press('Use this mode');
  await page.getByRole('button', { name: 'Mode: plan' }).waitFor();
});
