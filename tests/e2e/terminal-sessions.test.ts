import { expect, test } from 'vitest';
import { localRelay } from '../../server-push-relay/system/relay-link.ts';
import { session, terminalAsk } from '../push/terminal-scene.ts';
import { accessibilityFaults } from '../support/accessibility.ts';
import { openPhone } from '../support/phone.ts';
import { startPushService } from '../support/push-service.ts';
import { startRelay } from '../support/relay-process.ts';
import { postLink } from '../support/terminal-link.ts';

async function start(pushOrigins: string[] = []) {
  const relay = await startRelay({ pushOrigins });
  const phone = await openPhone(relay, { ownBrowser: pushOrigins.length > 0 });
  const call = (what: string, body: object) => postLink(localRelay(relay.dataDir), what, body);
  const settle = (key: string, result: string) => call('settle', { agent: 'claude', key, result });
  return {
    ...{ relay, phone, settle },
    report: (event: object, more = {}) =>
      call('report', { session: { ...session, ...more }, events: [{ at: Date.now(), event }] }),
    /** Does what a hook does, and resolves with the answer. */
    async ask(key: string, fields = {}) {
      let reply = await call('ask', terminalAsk(key, Date.now(), fields));
      while (reply.pending) reply = await call('wait', { agent: 'claude', key });
      if (reply.answer) await settle(key, 'taken');
      return reply.answer;
    },
    press: (name: string) => phone.page.getByRole('button', { name, exact: true }).click(),
    shows: (text: string | RegExp) => phone.page.getByText(text).first().waitFor(),
  };
}

test('a terminal’s session is followed and answered from the app', async () => {
  const { phone, report, ask, settle, press, shows } = await start();
  await report({ type: 'began', text: 'Fix the checkout' });
  const denial = ask('deploy');
  await press('Add a note to Deny');
  await phone.page.getByLabel('Note, sent with Deny').fill('Test it first');
  await phone.tap('npm run deploy', 'Approve');
  await shows('takes a note only with Deny');
  await phone.tap('npm run deploy', 'Deny with note');
  expect(await denial).toMatchObject({ decision: 'deny', note: 'Test it first' });

  const atKeyboard = ask('lint');
  await phone.card('npm run lint').waitFor();
  await settle('lint', 'approved');
  await atKeyboard;
  await phone.goTo('History');
  await shows(/^Approved in the terminal\s*$/);

  await phone.goTo('Sessions');
  await shows('laptop · /home/ada/shop');
  expect(await phone.page.getByRole('link', { name: 'New session' }).count()).toBe(0);
  await phone.page.getByRole('link', { name: 'Fix the checkout' }).click();
  const same = { act: { kind: 'command' }, content: terminalAsk('test', 0).content };
  const first = ask('first', same);
  await phone.tap('npm run test', 'Don’t ask again…');
  await press('Approve and remember');
  await first;
  expect(await ask('second', same)).toMatchObject({ decision: 'allow' });
  await report({ type: 'ended', status: 'answered', answer: 'The checkout **works** again.' });
  await report({ type: 'stuck', text: 'Sign in to the MCP server' });
  for (const text of ['not in touch with its terminal', 'The checkout works again.', 'Go to the terminal'])
    await shows(text);
  expect(await accessibilityFaults(phone.page)).toEqual([]);

  await report({ type: 'closed' }, { agentVersion: '2.1.7', nodVersion: '0.2.0' });
  await phone.goTo('Settings', 'Agents');
  await shows(/^Last heard from laptop .*\(version 2\.1\.7, Nod 0\.2\.0\)$/);
});

test('a paused phone says so, and one tap brings a summary of what waits', async () => {
  const service = await startPushService();
  const { relay, phone, ask, press, shows } = await start([service.origin]);
  const subscriber = await phone.subscribe(service);
  await phone.goTo('Settings', 'Notifications');
  await press('Change the wait');
  await phone.page.getByLabel('Seconds').fill(' 0s');
  await press('Save');
  await shows('notifies at once');
  await press('Pause Phone');
  await phone.page.getByLabel('Until I resume them').check();
  await press('Pause');
  await shows('Notifications paused');
  expect((await relay.nod('devices')).stdout).toContain('paused until resumed');
  expect(await accessibilityFaults(phone.page)).toEqual([]);

  const answer = ask('deploy');
  await phone.goTo('Inbox');
  await phone.page.reload();
  await phone.card('npm run deploy').waitFor();
  await press('Resume');
  await phone.deliver(await subscriber.next());
  await phone.notification('1 thing still needs you');
  await phone.tap('npm run deploy', 'Approve');
  await answer;
  await expect.poll(phone.notifications).toEqual([]);
});
