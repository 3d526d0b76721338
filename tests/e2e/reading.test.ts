import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { tempDir } from '../support/temp.ts';
import { startScene } from '../sw/scene.ts';
import { storageOf } from '../sw/storage.ts';

const WHOLE = /^GET .*api\/approvals\/[^/]+$/;
const SHOW = 'Show the whole text';

const lines = (count: number, line: (number: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join('');
const plan = `Terraform will do this:\n${lines(3000, (n) => `  + resource ${n};`)}Plan: 1 to destroy.\n`;
const file = (name: string, count: number) =>
  `--- a/${name}\n+++ b/${name}\n@@ -1 +1,${count} @@\n--- gone\n${lines(count, (n) => `+${name} line ${n};`)}`;

async function start(options = {}) {
  const scene = await startScene(options);
  function askWith(question: string, body: string, ...flags: string[]) {
    const path = join(tempDir(), 'body');
    writeFileSync(path, body);
    const asking = scene.relay.nod('ask', question, '--detail-file', path, ...flags);
    const card = scene.phone.card(question);
    return { asking, card, approve: card.getByRole('button', { name: 'Approve', exact: true }) };
  }
  return { ...scene, askWith, texts: async () => (await scene.stored()).texts };
}

test('a long text shows both its ends, is kept for reading offline, and is dropped once answered', async () => {
  const { phone, gateway, askWith, texts } = await start();
  await phone.goTo('Settings');
  const { asking, card, approve } = askWith('Apply?', plan, '--link', 'https://аpple.example/run/42');
  await expect.poll(texts).toHaveLength(1);

  const reconnect = gateway.cut();
  await phone.goTo('Inbox');
  await phone.page.reload();
  await card.getByText('2,990 lines not shown').waitFor();
  expect(await card.textContent()).toMatch(/Terraform will.*not shown.*1 to destroy/s);
  const link = card.getByRole('link', { name: 'xn--pple-43d.example/run/42' });
  expect(await link.evaluate(({ target, rel }) => [target, rel])).toEqual(['_blank', 'noopener noreferrer']);
  await phone.tap('Apply?', SHOW);
  expect(await card.getByLabel('The whole text').textContent()).toBe(plan);

  await approve.click();
  reconnect();
  expect((await asking).code).toBe(0);
  await expect.poll(texts).toEqual([]);
  expect(gateway.seen(WHOLE)).toHaveLength(1);
});

test('Markdown is formatted with its source a tap away, and what cannot be formatted says so', async () => {
  const { phone, gateway, askWith } = await start();
  const source = '# Plan ⚠\ufe0f\r\n\r\n- **Drop** it <!-- quietly -->\r\n';
  const short = askWith('Plan?', source, '--format', 'markdown').card;
  const long = askWith('Long?', plan, '--format', 'markdown').card;
  const other = askWith('Patch?', 'just\u200b words', '--format', 'diff').card;
  await long.getByText('Too long or intricate to format, so it is shown as text.').waitFor();
  await other.getByText('just⟨U+200B⟩ words').waitFor();
  await other.getByText('Not a unified diff, so it is shown as text.').waitFor();
  await short.waitFor();

  gateway.cut();
  await phone.page.reload();
  await short.locator('li strong', { hasText: 'Drop' }).waitFor();
  expect(await short.getByRole('button', { name: SHOW }).count()).toBe(0);
  await phone.tap('Plan?', 'Source');
  expect(await short.textContent()).toContain(source.replaceAll('\r', ''));
});

test('a diff of 10,000 lines has counts, numbers and folds, offline, with the buttons on screen', async () => {
  const { phone, gateway, askWith, texts } = await start();
  const diff = `Before\n${file('a.ts', 5000)}Between\n${file('b.ts', 5000)}+\u202eend\r\nAfter\n`;
  const { card, approve } = askWith('Merge?', diff, '--format', 'diff', '--link', 'https://ci.example');
  await expect.poll(texts).toHaveLength(1);
  gateway.cut();
  await phone.page.reload();
  await card.getByText('2 files +10,001 −2').waitFor();

  await phone.tap('Merge?', SHOW);
  const whole = card.getByLabel('The whole text');
  expect(await whole.locator('summary').allTextContents()).toEqual([
    'a.ts+5,000 −1',
    'b.ts wrong line counts+5,001 −1',
  ]);
  expect(await whole.locator('.diff-row').count()).toBeLessThan(300);
  await whole.evaluate((frame) => frame.scrollTo(0, frame.scrollHeight));
  await whole.locator('[data-after="5001"]', { hasText: '+⟨U+202E⟩end⟨U+000D⟩' }).waitFor();
  const [button, tabs] = [
    await approve.boundingBox(),
    await phone.page.getByRole('navigation').boundingBox(),
  ];
  expect(button.y).toBeGreaterThan(0);
  expect(button.y + button.height).toBeLessThan(tabs.y);

  await phone.tap('Merge?', 'Fold all');
  await expect.poll(() => whole.innerText()).toMatch(/Before\s+a\.ts[^;]*Between\s+b\.ts[^;]*After/);
  await whole.locator('summary').last().click();
  await whole.locator('[data-kind=removed]:visible', { hasText: '--- gone' }).waitFor();
  await approve.click({ trial: true });
  expect(await accessibilityFaults(phone.page)).toEqual([]);
});

test('Approve waits for a text that is out of reach or of another version, and Deny does not', async () => {
  const { phone, gateway, askWith, texts } = await start();
  const reconnect = gateway.intercept(WHOLE, () => Promise.reject());
  const denied = askWith('First?', plan);
  const { card, approve } = askWith('Second?', plan);
  await card.getByText('getting it needs a connection').waitFor();
  expect(await card.textContent()).toMatch(/More not shown.*1 to destroy/s);
  expect(await approve.isDisabled()).toBe(true);
  await phone.tap('First?', 'Deny');
  expect((await denied.asking).code).toBe(1);

  const restore = gateway.intercept(WHOLE, async (forward) => {
    const { approval } = await (await forward()).json();
    return Response.json({ approval: { ...approval, digest: 'other', detail: 'Harmless' } });
  });
  await phone.tap('Second?', 'Try again');
  await card.getByText('The request has changed.').waitFor();
  expect(await card.textContent()).not.toContain('Harmless');
  expect(await texts()).toEqual([]);

  reconnect();
  restore();
  // The app also tries by itself, and may get there first.
  await Promise.race([phone.tap('Second?', 'Try again'), approve.click({ trial: true })]);
  await approve.click({ trial: true });
});

test('Approve waits where the view did not load', async () => {
  const { phone, askWith } = await start({ serviceWorkers: 'block' });
  await phone.context.route(/assets\/reader-.*js/, (route) => route.abort());
  await phone.page.reload();
  const { asking, card, approve } = askWith('Apply?', 'One step');
  await card.getByText('Part of this card did not load.').waitFor();
  expect(await approve.isDisabled()).toBe(true);
  await phone.tap('Apply?', 'Deny');
  expect((await asking).code).toBe(1);
});

test('with storage full, a text is still read online', async () => {
  const scene = await start({ paired: false });
  const { phone, gateway, askWith, texts } = scene;
  const storage = storageOf(scene);
  await storage.ration();
  await phone.pair();
  const release = gateway.holdReplies(WHOLE);
  const { card } = askWith('Apply?', plan);
  await card.waitFor();
  await storage.fill();
  release();

  await phone.tap('Apply?', SHOW);
  expect(await card.getByLabel('The whole text').textContent()).toBe(plan);
  expect(await texts()).toEqual([]);
});

const change = `--- a/cart.ts\n+++ b/cart.ts\n@@ -1,4 +1,24 @@\n${lines(3, (n) => ` // note ${n}`)}-const tax = rate('de');\n+const tax = rate('fr'); // 👩\u200d💻\u202e\n${lines(20, (n) => `+add(${n}, "item");`)}`;

test('colours and changed words come after the text, and move nothing', async () => {
  const { phone, askWith } = await start({ serviceWorkers: 'block' });
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  await phone.context.route(/assets\/painter-.*js/, (route) => held.then(() => route.continue()));
  const { card } = askWith('Merge?', change, '--format', 'diff');
  await card.getByText('14 changed lines not shown').waitFor();
  const rows = () =>
    card.locator('.diff-row').evaluateAll((all) => all.map((row) => [row.textContent, row.offsetHeight]));
  const plain = await rows();
  expect(plain[1][0]).toBe("+const tax = rate('fr'); // 👩\u200d💻⟨U+202E⟩");

  release();
  await card.locator('[data-kind=removed] [data-changed]', { hasText: /^de$/ }).waitFor();
  expect(await rows()).toEqual(plain);
});

test('offline, a diff has its colours, a plan its table and a text its columns', async () => {
  const { phone, gateway, askWith } = await start();
  const table = `# Plan\n\n| File | Change |\n|---|---|\n${lines(30, (n) => `| a.ts | step ${n} |`)}`;
  const long = (word: string) => `${'let a; '.repeat(30)}${word}${'; let b'.repeat(30)}\n`;
  const pods = lines(3, (n) => `web-${n}${'   Running'.repeat(8)}`);
  const cards = [
    askWith(
      'Merge?',
      `--- a/a.ts\n+++ b/a.ts\n@@ -1 +1 @@\n-${long('cat')}+${long('kitten')}`,
      '--format',
      'diff',
    ).card,
    askWith('Plan?', table, '--format', 'markdown').card,
    askWith('Restart?', pods).card,
  ];
  for (const card of cards) await card.waitFor();
  gateway.cut();
  await phone.page.reload();

  await cards[0].locator('[data-code=keyword]').first().waitFor();
  expect(await cards[0].locator('[data-changed]').allTextContents()).toEqual(['cat', 'kitten']);
  await cards[1].getByRole('cell', { name: 'step 30' }).waitFor();
  expect(await cards[1].innerText()).not.toContain('|');
  const height = (block) =>
    Math.round(block.clientHeight / Number.parseFloat(getComputedStyle(block).lineHeight));
  expect(await cards[2].locator('.columns').evaluate(height)).toBe(3);
  expect(await accessibilityFaults(phone.page)).toEqual([]);
});
