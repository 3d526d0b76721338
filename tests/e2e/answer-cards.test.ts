import { expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { apiClient } from '../support/relay-process.ts';
import { DECISION, startScene } from '../sw/scene.ts';

async function startCards() {
  const scene = await startScene();
  const { page } = scene.phone;
  return {
    ...scene,
    page,
    toast: () => page.locator('.toast').textContent(),
    async armed() {
      await page.getByRole('article').first().waitFor();
      await page.locator('[aria-disabled=true]').last().waitFor({ state: 'detached' });
    },
    drafts: async () => JSON.stringify((await scene.stored()).drafts),
  };
}

test('a choice goes from the command line to a card and back, by keyboard, and never bare', async () => {
  const { relay, phone, page, gateway, toast, armed, shows } = await startCards();
  const asked = relay.nod('ask', 'Where to?', '--choice', 'eu', '--choice', '<b>us', '--choice', 'both');
  await page.getByRole('radio', { name: '<b>us' }).waitFor();
  await armed();
  expect(await accessibilityFaults(page)).toEqual([]);
  expect(await page.locator('legend').getAttribute('class')).toBe('unseen');

  await page.keyboard.press('Control+Enter');
  await expect.poll(toast).toContain('“Where to?” has no answer yet.');
  expect(gateway.seen(DECISION)).toEqual([]);

  await page.keyboard.press('1');
  await page.keyboard.press('2');
  await page.keyboard.press('Control+Enter');
  expect(await asked).toMatchObject({ code: 0, stdout: '<b>us\n' });
  await shows('Answered by Phone');
  expect(await page.getByRole('radio', { name: '<b>us' }).isChecked()).toBe(true);

  await phone.goTo('History');
  await page.getByRole('link', { name: 'Answer: <b>us' }).click();
  await shows('Phone answered');
  expect(await accessibilityFaults(page)).toEqual([]);
});

test('options, words and a note survive a reload, a queue and a withdrawal, and then leave no draft', async () => {
  const { relay, phone, page, gateway, shows, drafts } = await startCards();
  const flags = ['--choice', 'api', '--choice', 'web', '--choice', 'db', '--multiple', '--text', '--json'];
  const asked = relay.nod('ask', 'Restart what?', ...flags);
  await page.getByRole('checkbox', { name: 'api' }).check();
  const reconnect = gateway.cut();
  await page.getByRole('checkbox', { name: 'db' }).check();
  await page.getByLabel('In your own words').pressSequentially('And Dj 12');
  await phone.tap('Restart what?', 'Add a note');
  await page.keyboard.type('slowly ');
  await expect.poll(drafts).toContain('slowly ');

  await page.reload();
  await phone.tap('Restart what?', 'Send with note');
  await shows('Answer queued');
  await page.reload();
  await phone.card(/api.*db.*And Dj 12.*slowly.*Answer queued/s).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await phone.tap('Restart what?', 'Withdraw');
  reconnect();
  await page.evaluate(() => dispatchEvent(new Event('online')));
  await phone.tap('Restart what?', 'Send with note');

  const { stdout } = await asked;
  expect(JSON.parse(stdout)).toMatchObject({ choices: ['api', 'db'], text: 'And Dj 12', note: 'slowly' });
  await expect.poll(drafts).toBe('[]');
});

test('words over the limit are refused whole, and Deny declines to answer', async () => {
  const { relay, phone, page, gateway, toast, shows, drafts } = await startCards();
  const asked = relay.nod('ask', 'Release name?', '--text');
  const field = page.getByLabel('Your answer');
  await field.fill('x'.repeat(8001));
  await shows('1 over the limit of 8,000 characters');
  await phone.tap('Release name?', 'Send');
  await expect.poll(toast).toContain('1 over the limit');
  expect(await field.inputValue()).toHaveLength(8001);
  expect(gateway.seen(DECISION)).toEqual([]);
  await phone.tap('Release name?', 'Deny');
  expect(await asked).toMatchObject({ code: 1, stdout: '' });
  await expect.poll(drafts).toBe('[]');

  const again = relay.nod('ask', 'Another name?', '--text');
  await phone
    .card('Another name?')
    .getByLabel('Your answer')
    .fill(`${'y'.repeat(8000)}\n`);
  await phone.tap('Another name?', 'Send');
  expect(await again).toMatchObject({ code: 0, stdout: `${'y'.repeat(8000)}\n` });
});

test('several questions are sent together or not at all', async () => {
  const { relay, phone, page, gateway, toast, laptop } = await startCards();
  const { token } = JSON.parse((await relay.nod('agent', 'add', 'bot', '--json')).stdout);
  const options = [{ label: 'eu', description: 'Frankfurt' }, { label: 'us' }];
  const questions = [
    { text: 'Which region?', options, freeText: true },
    { text: 'Which name?', freeText: true },
  ];
  const asked = await apiClient(relay.url, token)('POST', '/agent/ask', {
    waitSeconds: 0,
    question: 'Plan',
    questions,
  });
  expect(asked.status, JSON.stringify(asked.body)).toBeLessThan(300);

  await page.getByRole('radio', { name: 'eu Frankfurt' }).check();
  await phone.tap('Plan', 'Send 1 of 2 answered');
  await expect.poll(toast).toContain('“Which name?” has no answer yet.');
  expect(gateway.seen(DECISION)).toEqual([]);
  expect(await accessibilityFaults(page)).toEqual([]);

  await phone.tap('Plan', 'Clear choice');
  await page.getByLabel('In your own words').fill('asia');
  await page.getByLabel('Your answer').fill('Kite');
  await page.keyboard.press('Control+Enter');
  await expect
    .poll(
      async () =>
        (await laptop.api('GET', '/api/state')).body.approvals.find(({ title }) => title === 'Plan').answers,
    )
    .toMatchObject([
      { optionIds: [], text: 'asia' },
      { optionIds: [], text: 'Kite' },
    ]);
});

test('a note goes with a denial, and one that loses is kept until it is dismissed', async () => {
  const { relay, phone, page, ask, answerOnLaptop, statusOf, toast, shows, drafts } = await startCards();
  const asked = relay.nod('ask', 'Deploy?');
  await phone.tap('Deploy?', 'Add a note');
  await page.keyboard.type('not on Friday');
  await page.keyboard.press('Control+Enter');
  await expect.poll(toast).toContain('Choose Approve or Deny.');
  await phone.tap('Deploy?', 'Deny with note');
  expect(await asked).toMatchObject({ code: 1, stderr: expect.stringContaining('not on Friday') });

  await page.reload();
  const approval = await ask('Migrate?');
  await ask('Restart?');
  await phone.tap('Migrate?', 'Add a note');
  await page.keyboard.type('back up');
  const nextTop = () => phone.card('Restart?').evaluate((card) => card.offsetTop);
  const top = await nextTop();
  await answerOnLaptop(approval, 'allow');
  await shows('Your text was not sent.');
  await page.keyboard.type('jA', { delay: 400 });
  expect(await statusOf('Restart?')).toBe('pending');
  expect(await nextTop()).toBe(top);

  await page.reload();
  await phone.card(/You typed, and did not send.*back up/s).waitFor();
  await phone.tap('Migrate?', 'Dismiss');
  await expect.poll(drafts).toBe('[]');
});

test('a notice is only in History, with no buttons and no deadline', async () => {
  const { relay, phone, page, shows } = await startCards();
  await relay.nod('notify', 'Backup finished');
  await shows('All clear');
  await phone.goTo('History');
  await page.getByRole('link', { name: 'Backup finished' }).click();
  await shows('It needs no answer.');
  expect(await phone.card('Backup finished').getByRole('button').count()).toBe(0);
  expect(await page.getByText('Deadline').count()).toBe(0);
});
