import { expect, test } from 'vitest';
import { LINK_VERSION } from '#protocol/link.ts';
import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { localRelay } from '../../server-push-relay/system/relay-link.ts';
import { session } from '../push/terminal-scene.ts';
import { accessibilityFaults } from '../support/accessibility.ts';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';

async function start() {
  const relay = await startRelay();
  const phone = await openPhone(relay);
  const call = (what: string, body: object) =>
    localRelay(relay.dataDir)('POST', `/agent/terminal/${what}`, { version: LINK_VERSION, ...body });
  async function ask(key: string, given: object, lastWords?: string) {
    const place = { folder: session.folder, workspace: session.folder };
    const described = await describeAct({ kind: 'command', tool: 'Bash', ...given }, place, lastWords);
    await call('ask', { session, at: Date.now(), key, ...described });
    call('wait', { agent: 'claude', key }).catch(() => {});
  }
  const report = (event: object) => call('report', { session, events: [{ at: Date.now(), event }] });
  return { phone, ask, report };
}

test('a card says its command once, then the agent’s claim, and links to its place', async () => {
  const { phone, ask, report } = await start();
  await report({ type: 'began', text: 'Speed up the checkout' });
  await ask(
    'a',
    { command: 'rm -rf .bench', description: 'Tidy <b>up</b>' },
    'Removing the **scratch** folder.',
  );
  const card = phone.card('rm -rf .bench');
  await card.getByRole('link', { name: 'Speed up the checkout' }).waitFor();
  const text = await card.innerText();
  expect(text.match(/rm -rf/g)).toHaveLength(1);
  expect(text).toMatch(
    /rm -rf.*The agent says\s+Tidy <b>up<\/b>\nRemoving the scratch folder\.\s+Claude Code.* · shop · laptop\n/s,
  );
  expect(text).not.toContain('whole text');
  expect(await accessibilityFaults(phone.page)).toEqual([]);
  await card.locator('summary').click();
  await card.getByText(session.folder).waitFor();
  const { id } = (await phone.api('GET', '/api/state')).body.approvals[0];
  expect(await card.getByRole('link').first().getAttribute('href')).toMatch(new RegExp(`/s1\\?ask=${id}$`));
});

test('a here-document keeps its lines, and none of them passes for a diff’s', async () => {
  const { phone, ask } = await start();
  const command = "cat > list.md <<'EOF'\n- milk\n+ eggs\nEOF";
  await ask('a', { command });
  const text = phone.card('milk').locator('pre');
  await text.locator('[data-code=keyword]', { hasText: 'cat' }).waitFor();
  expect(await text.innerText()).toContain(command);
  expect(await text.locator('[data-tone]').count()).toBe(0);
});

test('a command with its middle left out can be approved only once all of it was shown', async () => {
  const { phone, ask } = await start();
  await ask('a', { command: `echo ${'a'.repeat(150)}; touch hidden; echo ${'b'.repeat(150)}` });
  const card = phone.card('not shown');
  const approve = phone.page.getByRole('button', { name: 'Approve', exact: true });
  await card.getByText('Show the whole text to approve').waitFor();
  expect(await card.innerText()).not.toContain('touch hidden');
  expect(await approve.isDisabled()).toBe(true);
  await card.getByRole('button', { name: 'Show the whole text' }).click();
  await phone.card('touch hidden').waitFor();
  await expect.poll(() => approve.isEnabled()).toBe(true);
});

test('the inbox is not all clear while a session waits in its terminal', async () => {
  const { phone, report } = await start();
  await report({ type: 'began', text: 'Speed up the checkout' });
  await report({ type: 'stuck', text: 'Sign in to the MCP server' });
  await phone.page.getByText('Waiting in the terminal').waitFor();
  expect(await phone.page.getByText('All clear').count()).toBe(0);
  expect(await accessibilityFaults(phone.page)).toEqual([]);
  await report({ type: 'stuck', text: null });
  await phone.page.getByText('All clear').waitFor();
});
