// After adding an upgrade, and `npm run build`: npx tsx tests/formats/make-indexeddb.ts
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { scriptedCommand } from '../support/acp/rig.ts';
import { chromiumFlags, chromiumPath } from '../support/chromium.ts';
import { projectRoot, runNod, startRelay } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { goToTab } from '../support/tabs.ts';
import { tempDir } from '../support/temp.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';
import { startGateway } from '../sw/gateway.ts';
import { DECISION } from '../sw/scene.ts';
import { dumpDatabase } from './indexeddb.ts';

const tole = await startSimulatedTole({ generation: 'current', workspace: '/tmp' });
const relay = await startRelay({ tole });
const agent = scriptedCommand('claude', join(tempDir(), 'sessions'));
await runNod([
  'box',
  'add',
  '--name',
  'Scripted',
  '--workspace',
  '/tmp',
  '--data',
  relay.dataDir,
  '--',
  ...agent,
]);
const gateway = await startGateway({ '/nod': relay.url });
const browser = await chromium.launch({ executablePath: chromiumPath(), args: chromiumFlags });
const page = await browser.newPage({ viewport: { width: 390, height: 844 } });
// tsx wraps named functions in this helper, also those that are sent to the page.
await page.addInitScript('globalThis.__name = (named) => named');
const tap = (card: string, name: string) =>
  page.getByRole('article').filter({ hasText: card }).getByRole('button', { name, exact: true }).click();
await page.goto(`${gateway.origin}/nod/#/pair/${await relay.pairingCode()}`);
await page.getByLabel('Device name').fill('Phone');
await page.getByRole('button', { name: 'Pair this device' }).click();
// A card names its caller's folder.
const ask = (...words: string[]) => runNod(['ask', ...words, '--data', relay.dataDir], { cwd: '/tmp' });
const { start, shows } = sessionScreens(page);

await start('say hello');
await shows('Done: say hello');
await page.getByLabel('Next prompt').fill('half a thought');
await goToTab(page, 'Sessions');
await page.getByRole('link', { name: 'New session' }).click();
await page.getByRole('combobox').first().selectOption({ label: 'Scripted' });
await page.getByLabel('Attach an image').setInputFiles(join(projectRoot, 'sw/icons/badge-96.png'));
await page.getByRole('button', { name: 'Remove image 1' }).waitFor();
await page.getByRole('textbox').first().fill('look at this');
await page.getByRole('button', { name: /^Start/ }).click();
await page.getByRole('button', { name: 'Picture 1' }).locator('canvas').waitFor();
await page.getByRole('link', { name: 'Changes' }).click();
await shows('not in a git repository');
await page.getByRole('link', { name: 'Back to the conversation' }).click();
await goToTab(page, 'Inbox');

for (const question of ['Deploy “naïve” 🚀?', 'Drop the table?', 'Rotate the keys?', 'Send the invoice?']) {
  ask(question);
  await shows(question);
}
const plan = join(tempDir(), 'plan');
writeFileSync(plan, `${'+ a line\n'.repeat(1900)}1 to destroy`);
ask('Apply the plan?', '--detail-file', plan);
await page
  .getByRole('article')
  .filter({ hasText: 'Apply the plan?' })
  .getByRole('button', { name: 'Approve', exact: true })
  .click({ trial: true });
await tap('Send the invoice?', 'Approve');
await page.getByRole('article').filter({ hasText: 'Send the invoice?' }).getByText('Approved by').waitFor();
gateway.intercept(DECISION, () =>
  Response.json({ error: { code: 'forbidden', message: 'This device may not answer.' } }, { status: 403 }),
);
await tap('Rotate the keys?', 'Approve');
await shows('This device may not answer.');
gateway.cut();
await tap('Drop the table?', 'Deny');
await shows('Denial queued');

const dump = await dumpDatabase(page);
// A device has an account or the reason that it has none, never both.
const empty = Object.keys(dump.stores).filter(
  (name) => name !== 'signedOut' && !dump.stores[name].records.length,
);
if (empty.length > 0) throw new Error(`Give these stores a record: ${empty}`);

const folder = join(import.meta.dirname, `indexeddb-${dump.version}`);
// Fails if it exists: a released sample is never made again.
mkdirSync(folder);
writeFileSync(join(folder, 'cache.json'), `${JSON.stringify(dump, null, 2)}\n`);
await browser.close();
process.exit();
