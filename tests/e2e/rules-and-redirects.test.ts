import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { localRelay } from '../../server-push-relay/system/relay-link.ts';
import { accessibilityFaults } from '../support/accessibility.ts';
import { builtNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { postLink } from '../support/terminal-link.ts';
import { startSessionScene } from '../sw/session-scene.ts';

test('a rule takes two presses, answers past the inbox, shows in History and ends in one tap', async () => {
  const { tole, phone, page, laptop, gateway, press, shows } = await startSessionScene();
  const sessionId = tole.addSession();
  const ask = () => tole.ask({ sessionId, tool: 'run_command' });
  const rules = async () => (await laptop.api('GET', '/api/rules')).body.rules;
  async function remember() {
    await press('Don’t ask again…');
    await shows('This session, up to 8 hours');
    await page.locator('dialog [aria-disabled=true]').waitFor({ state: 'detached' });
    expect(await accessibilityFaults(page)).toEqual([]);
    await press('Approve and remember');
    await expect.poll(rules).toHaveLength(1);
  }
  ask();
  await phone.card('npm test').waitFor();
  expect(await page.getByText('Add a note').count()).toBe(0);
  await remember();

  await page.reload();
  await shows('All clear');
  await page.evaluate(() =>
    new MutationObserver(() => {
      window.sawCard ||= !!document.querySelector('article');
    }).observe(document.body, { childList: true, subtree: true }),
  );
  ask();
  await expect.poll(() => tole.applied).toHaveLength(2);
  await phone.goTo('History');
  const use = page.getByRole('link', { name: /Approved by a rule from Phone.*Rule: Run npm test/ });
  await use.waitFor();
  expect(await page.evaluate(() => window.sawCard)).toBe(false);
  await use.click();
  await shows('A rule from Phone approved');

  await phone.goTo('Settings', 'Rules and limits');
  const row = page
    .getByRole('listitem')
    .filter({ hasText: /Made by Phone.*7 hr left, until \d+:\d\d.*npm test/s });
  await row.waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await press('End rule');
  await shows('Ended');
  expect(await rules()).toEqual([]);

  ask();
  await phone.goTo('Inbox');
  await phone.card('npm test').locator('.card-origin a').click();
  await remember();
  await press('Details');
  await row.waitFor();
  const reconnect = gateway.cut();
  await page.reload();
  await press('Details');
  await shows('Ending one needs a connection');
  await row.waitFor();
  reconnect();
  await laptop.api('DELETE', `/api/rules/${(await rules())[0].id}`);
  await row.waitFor({ state: 'detached' });
});

test('offline, an owner chooses similar commands for the project, which Settings and the terminal then list', async () => {
  const { relay, phone, page, gateway, press, shows } = await startSessionScene();
  const folder = tempDir();
  const call = (what: string, body: object) => postLink(localRelay(relay.dataDir), what, body);
  async function ask(key: string, command: string) {
    const shown = await describeAct(
      { kind: 'command', tool: 'Bash', command },
      { folder, workspace: folder },
    );
    const prompt = {
      session: { agent: 'claude', id: key, host: 'laptop', folder },
      at: Date.now(),
      key,
      ...shown,
    };
    let reply = await call('ask', prompt);
    while (reply.pending) reply = await call('wait', { agent: 'claude', key });
    await call('settle', { agent: 'claude', key, result: 'taken' });
  }
  const first = ask('first', 'npm test cart 2>&1 | tail -20');
  await phone.card('npm test').waitFor();
  const restore = gateway.cut();
  await shows('Cannot reach the relay');
  await phone.tap('npm test', 'Don’t ask again…');
  await page.getByRole('radio', { name: /Similar commands/ }).check();
  await page.getByRole('radio', { name: /This project, up to 30 days/ }).check();
  await page.locator('dialog [aria-disabled=true]').waitFor({ state: 'detached' });
  expect(await accessibilityFaults(page)).toEqual([]);
  await press('Approve and remember');
  await shows('With its rule');
  restore();
  await page.evaluate(() => dispatchEvent(new Event('online')));
  await first;
  await ask('second', 'npm test checkout');

  await phone.goTo('Settings', 'Rules and limits');
  await page.getByRole('heading', { name: /^Project .* on .?laptop/ }).waitFor();
  await shows(/Used once · (29|30) days left/);
  const nod = async (...words: string[]) =>
    (await promisify(execFile)(process.execPath, [builtNod, 'rules', ...words, '--data', relay.dataDir]))
      .stdout;
  const [, id] = /^(\w+) +laptop:\S+ +1 .*Commands like npm test/m.exec(await nod());
  expect(await nod('end', id)).toMatch(/^Ended: Commands like npm test/);
  expect(await nod()).toMatch(/^No rules/);
});

async function queueRedirect() {
  const scene = await startSessionScene();
  const { phone, page, gateway, start, press, shows } = scene;
  await start('write a.txt hello');
  await phone.goTo('Inbox');
  await phone.card('a.txt').getByRole('link', { name: 'Deny and tell it what to do instead' }).click();
  await page.getByLabel('What should it do instead?').fill('only describe the change');
  const restore = gateway.cut();
  await shows('You are offline.');
  await press('Deny and send');
  await shows('Denial queued');
  const reconnect = () => {
    restore();
    return page.evaluate(() => dispatchEvent(new Event('online')));
  };
  return { ...scene, reconnect };
}

test('offline, a denial is queued with what to do instead, which follows as the next prompt', async () => {
  const { page, reconnect, shows, stored } = await queueRedirect();
  await page.getByRole('link', { name: 'Continue in the session' }).click();
  await reconnect();
  await shows(/Done: .*only describe the change/s);
  expect(await page.getByLabel('Next prompt').inputValue()).toBe('');
  await expect.poll(async () => (await stored()).drafts).toEqual([]);
});

test('a note that did not reach the agent waits in its author’s inbox, and is told once', async () => {
  const { phone, page, gateway, reconnect, shows } = await queueRedirect();
  const fail = (approval) =>
    approval.note ? { ...approval, noteProblem: 'The session is gone.' } : approval;
  gateway.editState((state) => ({ ...state, approvals: state.approvals.map(fail) }));
  gateway.intercept(/decision$/, async (forward) =>
    Response.json({ approval: fail((await (await forward()).json()).approval) }),
  );
  await reconnect();
  await shows('Your note did not reach the agent. The session is gone.');
  await phone.goTo('Inbox');
  await page.reload();
  await phone.card(/only describe the change.*did not reach the agent/s).waitFor();
  await phone.tap('a.txt', 'Dismiss');
  await page.locator('.nav-count').waitFor({ state: 'detached' });
  await page.reload();
  await shows('All clear');
  await phone.goTo('History');
  await shows('Note, not delivered: only describe the change');
  expect(await page.locator('.nav-count').count()).toBe(0);
});
