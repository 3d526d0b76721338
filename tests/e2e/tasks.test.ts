import { expect, test } from 'vitest';
import { sessionScreens } from '../support/session-scenarios.ts';
import { addGurtos } from '../support/spenders.ts';
import { startScene } from '../sw/scene.ts';

async function startTaskScene(phoneOptions = {}) {
  const scene = await startScene(phoneOptions);
  const gurtos = await addGurtos(scene.relay);
  await scene.phone.goTo('Sessions');
  return { ...scene, gurtos, page: scene.phone.page, ...sessionScreens(scene.phone.page) };
}

test('a task is drafted, refused, started, followed and undone', async () => {
  const { gurtos, gateway, page, stored, press, shows, reaches } = await startTaskScene();
  const budget = page.getByLabel('Budget');
  await page.getByRole('link', { name: 'New task' }).click();
  await page.getByLabel('Goal').fill('Restock the lab');
  await budget.fill('1,200');
  await page.getByLabel('shop.order').check();
  await press('Start task');
  await shows('could be thousands or a fraction');
  await budget.fill('2000');
  await press('Start task');
  await shows('$1,000.00 at most');
  expect(gurtos.tasks()).toEqual([]);

  await budget.fill('$12,50');
  await expect.poll(async () => JSON.stringify((await stored()).drafts)).toContain('$12,50');
  const reconnect = gateway.cut();
  await page.reload();
  await page.getByRole('button', { name: 'Start task', disabled: true }).waitFor();
  await page.getByRole('checkbox', { name: 'shop.order', checked: true }).waitFor();
  reconnect();
  await press('Start task');
  await reaches('Running');
  expect(gurtos.tasks()).toMatchObject([
    { prompt: 'Restock the lab', budgetCents: 1250, tools: ['shop.order'] },
  ]);

  const [task] = gurtos.tasks();
  gurtos.step(task, 'Comparing prices');
  gurtos.spend(task, { cents: 400 });
  const summary = page.getByRole('region', { name: 'Progress and spending' });
  await summary.getByText('Comparing prices').waitFor();
  await summary.getByText('at most $8.50 left').waitFor();
  await page.locator('.tool-call').getByText('shop.order').waitFor();
  await page.getByRole('list', { name: 'Spends' }).getByText('Nobody was asked').waitFor();

  await press('Undo task');
  await shows('discards the task’s files');
  await shows('Money it has spent is not returned');
  await press('Keep it');
  expect(gateway.seen(/undo/)).toEqual([]);
  await press('Undo task');
  await press('Discard its files');
  await reaches('Ended');
  expect(task.state).toBe('undone');
  await page.getByRole('listitem').getByText('files discarded').waitFor();
});

test('an approver may undo only a task that is still running, and reads the limits without changing them', async () => {
  const { gurtos, phone, page, shows, reaches } = await startTaskScene({ role: 'approver' });
  const task = gurtos.addTask();
  const link = page.getByRole('link', { name: 'Restock the lab' });
  await link.waitFor();
  expect(await page.getByRole('link', { name: 'New task' }).count()).toBe(0);
  await link.click();
  const undo = page.getByRole('button', { name: 'Undo task' });
  await undo.waitFor();
  gurtos.finish(task);
  await reaches('Ended');
  expect(await undo.count()).toBe(0);

  await phone.goTo('Settings', 'Rules and limits');
  await shows('Threshold $5.00');
  expect(await page.getByRole('button', { name: /^Change/ }).count()).toBe(0);
  await phone.goTo('Settings', 'Agents');
  expect(await page.getByText('Agent tokens').count()).toBe(0);
});
