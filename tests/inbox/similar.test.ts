import { expect, test } from 'vitest';
import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { startRig } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';
import { tempDir } from '../support/temp.ts';
import { postLink } from '../support/terminal-link.ts';

async function inTerminal() {
  const rig = await startRig();
  const phone = rig.subscriber('approver');
  const folder = tempDir();
  let count = 0;
  async function ask(command: string, id = 'one') {
    const shown = await describeAct(
      { kind: 'command', tool: 'Bash', command },
      { folder, workspace: folder },
    );
    const key = `key-${count++}`;
    const session = { agent: 'claude', id, folder };
    await postLink(rig.terminal, 'ask', { session, at: 1, key, ...shown });
    await rig.advance(500);
    return { key, ...rig.state().approvals.find(({ remoteId }) => remoteId === key) };
  }
  async function remember(command: string) {
    const { id, digest, key } = await ask(command);
    const body = { decision: 'allow', digest, remember: 'similar' };
    const reply = phone.api('POST', `/api/approvals/${id}/decision`, body);
    await rig.advance(500);
    await postLink(rig.terminal, 'wait', { agent: 'claude', key, waitSeconds: 0 });
    await postLink(rig.terminal, 'settle', { agent: 'claude', key, result: 'taken' });
    await rig.settle(reply);
    await rig.advance(500);
  }
  const isCovered = async (command: string, id?) => (await ask(command, id)).answeredVia === 'rule';
  const rules = async () => (await rig.settle(phone.api('GET', '/api/rules'))).body.rules;
  return { rig, ask, remember, isCovered, rules };
}

const offerOf = ({ ruleOffers }) => ruleOffers?.find(({ id }) => id === 'similar');

test('the offer says what it lets through, and that code can run only where it can', async () => {
  const { ask } = await inTerminal();
  expect(offerOf(await ask('git status && npm test a')).description).toBe(
    'Lets through “git status” and “npm test” with any plain arguments but no other flags, also piped into a filter such as tail, so the agent can run any code that it writes.',
  );
  expect(offerOf(await ask('git status')).description).toMatch(/such as tail\.$/);
  expect(offerOf(await ask('make lint')).description).toContain('“make lint” with nothing added,');
});

test('every part of a command needs a rule, and the rules may come from different answers', async () => {
  const { remember, isCovered, rules } = await inTerminal();
  await remember('npm test -- a.test.js');
  expect(await isCovered('npm test -- b.test.js 2>&1 | tail -20')).toBe(true);
  for (const other of ['npm test -- -u', 'npm run build', 'cd web && npm test', 'git status; npm test'])
    expect(await isCovered(other), other).toBe(false);
  expect(await isCovered('npm test', 'two')).toBe(false);

  await remember('git status && git diff');
  expect(await isCovered('git diff src && npm test c')).toBe(true);
  expect((await rules()).map(({ label }) => label)).toEqual(
    ['npm test', 'git status', 'git diff'].map((name) => `Commands like ${name}`),
  );
});

test('a risk or a secret keeps a similar command for a person', async () => {
  const { rig, ask, remember } = await inTerminal();
  await remember('npm test');
  const token = `ghp_${'aB3dE6gH9'.repeat(4)}`;
  for (const command of ['npm test drop table', `npm test ${token}`, `npm test --token=${token}`]) {
    const card = await ask(command);
    expect([card.status, offerOf(card)], command).toEqual(['pending', undefined]);
  }
  expect(JSON.stringify(rig.relay.store.all('SELECT * FROM approvals'))).not.toContain(token);
});

test.each([true, false])('tole is offered it only where it runs on this machine (%s)', async (local) => {
  const rig = await startSessionRig({ local });
  await rig.prompt(await rig.start('hello'), 'run npm test a');
  await rig.advance(3_000);
  const card = rig.state().approvals.at(-1);
  expect(card.ruleOffers.map(({ id }) => id)).toEqual(local ? ['command', 'similar'] : ['command']);
});
