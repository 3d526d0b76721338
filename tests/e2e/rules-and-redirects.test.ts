import { expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { startSessionScene } from '../sw/session-scene.ts';

test('a rule takes two presses, answers past the inbox, shows in History and ends in one tap', async () => {
  const { tole, phone, page, laptop, gateway, press, shows } = await startSessionScene();
  const sessionId = tole.addSession();
  const ask = () => tole.ask({ sessionId, tool: 'run_command' });
  const rules = async () => (await laptop.api('GET', '/api/rules')).body.rules;
  async function remember() {
    await press('Don’t ask again…');
    await shows(/this exact command again without asking you, in this session .* for up to 8 hours/);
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

  await phone.goTo('Settings');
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
