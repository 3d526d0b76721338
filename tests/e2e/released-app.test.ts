import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startPushService } from '../support/push-service.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { startGateway } from '../sw/gateway.ts';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

/** A phone that has the first release's app, as it was built, in front of today's relay. */
async function withReleasedApp() {
  const folder = tempDir();
  execFileSync('tar', ['-xzf', join(import.meta.dirname, '../formats/app-1.tar.gz'), '-C', folder]);
  const pushService = await startPushService();
  const relay = await startRelay({ pushOrigins: [pushService.origin] });
  const gateway = await startGateway({ '/nod': relay.url });
  const stopServing = gateway.intercept(/^GET \/nod\/(?!api\/)/, (_forward, path) => {
    const file = join(folder, path.replace(/^\/nod|\?.*/g, '').replace(/\/$/, '/index.html'));
    if (!existsSync(file)) return new Response(null, { status: 404 });
    return new Response(readFileSync(file), {
      headers: { 'content-type': TYPES[extname(file)] ?? 'text/plain' },
    });
  });
  const phone = await openPhone(relay, { url: `${gateway.origin}/nod`, ownBrowser: true, opened: false });
  await phone.pair();
  return { relay, gateway, phone, pushService, stopServing };
}

test('the released app pairs, answers from a card and a notification, and shows every screen', async () => {
  const { relay, phone, pushService } = await withReleasedApp();
  const spend = runNod(['spend', '3', '--task', 'toner', '--data', relay.dataDir, '--', 'true']);
  await phone.tap('$3.00', 'Approve $3.00');
  expect((await spend).code).toBe(0);
  await phone.goTo('Sessions');
  await phone.page.getByRole('link', { name: 'toner' }).click();
  await phone.page.getByText('$3.00').first().waitFor();
  await phone.goTo('History');
  await phone.page.getByText('Approved by Phone').waitFor();
  await phone.goTo('Settings');
  await phone.page.getByRole('button', { name: 'Sign out' }).waitFor();

  const subscriber = await phone.subscribe(pushService);
  await phone.closePages();
  const asked = relay.nod('ask', 'Deploy?');
  await phone.deliver(await subscriber.next());
  await phone.press('Deploy?', 'Deny');
  expect((await asked).code).toBe(1);
});

test('the released app cannot allow a question unanswered, and says to update', async () => {
  const { relay, phone, pushService } = await withReleasedApp();
  const subscriber = await phone.subscribe(pushService);
  const asked = relay.nod('ask', 'Where to?', '--choice', 'eu', '--choice', 'us');
  const push = await subscriber.next();
  expect(push.payload.notification.data.question.options).toHaveLength(2);

  await phone.tap('Where to?', 'Approve');
  await phone.card('Where to?').getByText('Update Nod on this device').waitFor();
  expect((await phone.api('GET', '/api/state')).body.approvals).toMatchObject([{ status: 'pending' }]);

  await phone.closePages();
  await phone.deliver(push);
  expect(await phone.notification('Where to?')).toMatchObject({ buttons: ['Review', 'Deny'] });
  await phone.press('Where to?', 'Deny');
  expect(await asked).toMatchObject({ code: 1, stdout: '' });
});

test('an answer that the released app queued is sent by the app that replaces it', async () => {
  const { relay, gateway, phone, stopServing } = await withReleasedApp();
  const asked = relay.nod('ask', 'Deploy?');
  await phone.card('Deploy?').waitFor();
  const reconnect = gateway.cut();
  await phone.tap('Deploy?', 'Approve');
  await phone.card('Deploy?').getByText('Not sent yet').waitFor();

  stopServing();
  await phone.page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  // A poll of the released app can restart its worker during the takeover, which then waits five minutes.
  await phone.page.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await phone.page.getByRole('button', { name: 'Update' }).click();
  await phone.card('Deploy?').getByText('May have arrived').waitFor();
  reconnect();
  expect((await asked).code).toBe(0);
});

test('the released app shows the news of a move, with the address that it cannot open', async () => {
  const { phone } = await withReleasedApp();
  const notification = {
    title: 'Nod has a new address',
    body: 'It is now at https://new.test/',
    tag: 'moved',
    navigate: 'https://new.test/#/pair/CODE',
    data: { type: 'moved' },
  };
  await phone.deliver(JSON.stringify({ notification }));
  await phone.press('https://new.test/');
  await expect.poll(() => phone.page.getByLabel('Pairing code').inputValue()).toBe('CODE');
  expect(new URL(phone.page.url()).hostname).not.toBe('new.test');
});
