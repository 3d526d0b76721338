import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { projectRoot } from '../support/relay-process.ts';
import { startScene } from '../sw/scene.ts';

/** Inside the project, where the relay finds its packages. */
function copyOfBuild() {
  const results = join(projectRoot, 'test-results');
  mkdirSync(results, { recursive: true });
  const folder = mkdtempSync(join(results, 'deployed-'));
  afterTest(() => rmSync(folder, { recursive: true }));
  cpSync(resolve(projectRoot, process.env.NOD_TEST_DIST || 'dist'), folder, { recursive: true });
  return folder;
}

/** Every script has a new address, and the old ones are gone. */
const buildInto = (outDir: string) =>
  promisify(execFile)(
    process.execPath,
    ['node_modules/vite/bin/vite.js', 'build', '--assetsDir', 'assets/second', '--outDir', outDir],
    { cwd: projectRoot, env: { ...process.env, NODE_ENV: 'development' } },
  );

test('a second build deployed over the first takes over at launch, and keeps pairing, cache and outbox', async () => {
  const deployed = copyOfBuild();
  const { relay, phone, gateway, ask, statusOf, stored } = await startScene(
    {},
    { program: [join(deployed, 'relay/nod.js')] },
  );
  const { page } = phone;
  const firstEntry = await page.locator('script[type=module]').getAttribute('src');
  await ask('Deploy?');
  await ask('Tag?');
  await phone.card('Tag?').waitFor();
  const reconnect = gateway.cut();
  await phone.tap('Deploy?', 'Approve');
  await phone.card('Approval queued').waitFor();

  await relay.stop();
  await buildInto(join(deployed, 'app'));
  await relay.start();
  await page.reload();
  await page.locator(`script[type=module]:not([src="${firstEntry}"])`).waitFor({ state: 'attached' });

  await phone.card('Tag?').waitFor();
  await phone.card('Approval queued').waitFor();
  expect((await stored()).account).toMatchObject([{ token: phone.token }]);
  reconnect();
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
  await phone.goTo('Settings');
  await page.getByText('This device', { exact: true }).waitFor();
});
