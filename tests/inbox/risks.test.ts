import { mkdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { excerptOf } from '../../web/approval/excerpt.ts';
import { startRig } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';
import { tempDir } from '../support/temp.ts';
import { postLink } from '../support/terminal-link.ts';

const run = (command: string, rest = {}) => ({ kind: 'command', tool: 'Bash', command, ...rest });
const write = (path: string) => ({
  kind: 'edit',
  tool: 'Write',
  changes: [{ kind: 'write', path, text: 'x' }],
});
const lastPush = ({ received }) => received.findLast(({ data }) => data.type === 'ask');
const offersApprove = ({ data }) => data.actions.some(({ action }) => action === 'allow');

async function inTerminal() {
  const data = join(tempDir(), 'kept here');
  mkdirSync(data);
  const rig = await startRig({ data });
  const phone = rig.subscriber('approver');
  const workspace = tempDir();
  let count = 0;
  async function ask(call, folder = '.') {
    const shown = await describeAct(call, { folder: join(workspace, folder), workspace });
    const key = `key-${count++}`;
    const session = { agent: 'claude', id: 'one', folder: workspace };
    await postLink(rig.terminal, 'ask', { session, at: 1, key, ...shown });
    await rig.advance(1_000);
    return rig.state().approvals.find(({ remoteId }) => remoteId === key);
  }
  return { rig, data, workspace, ask, push: () => lastPush(phone) };
}

describe('what changes the effect of an allow is on the folded card and in the push:', () => {
  test.each([
    ['a command', run('terraform apply')],
    ['another tool', { kind: 'other', tool: 'PowerShell', input: { command: 'ls' }, runsProgram: true }],
  ])('the folder that %s runs in after a cd', async (_what, call) => {
    const { ask, push, workspace } = await inTerminal();
    const card = await ask(call, 'envs/prod');
    expect(excerptOf(card).lines[0]).toBe(`In ${workspace}/envs/prod`);
    expect(push().body).toContain(`In ${workspace}/envs/prod`);
  });

  test('what tole writes, or else there is no Approve', async () => {
    const rig = await startRig();
    const phone = rig.subscriber('approver');
    const summary = { kind: 'create_file', effect: 'adds', target: 'a.sh', insideWorkspace: true };
    await rig.asked({ tool: 'write_file', summary: { ...summary, preview: ['+ make deploy'] } });
    expect([lastPush(phone).body, offersApprove(lastPush(phone))]).toEqual([
      expect.stringContaining('+ make deploy'),
      true,
    ]);
    await rig.asked({ tool: 'write_file', summary: { ...summary, preview: [`+ ${'x'.repeat(120)}`] } });
    expect(offersApprove(lastPush(phone))).toBe(false);
  });

  test('the folder of a session, on a box whose sessions have several', async () => {
    const rig = await startSessionRig({ local: true });
    const phone = rig.subscriber('approver');
    const { id: sessionId, folder } = await rig.start('hello');
    const card = await rig.asked({ sessionId, tool: 'run_command', description: 'run: terraform apply' });
    expect([card.folder, lastPush(phone).body]).toEqual([folder, `terraform apply\nOn tole in ${folder}`]);
  });

  test('the target of a connected tool', async () => {
    const rig = await startRig();
    const summary = { kind: 'use_connected_tool', effect: 'uses_connected_tool', target: 'prod-db' };
    const card = await rig.asked({ tool: 'mcp_query', description: 'run a query', summary });
    expect(excerptOf(card).lines).toEqual(['run a query', 'Target: prod-db']);
  });
});

test('under risky, looking needs no passkey, while other commands and what runs later do', async () => {
  const { rig, ask, push } = await inTerminal();
  await rig.relay.gate.setPolicy(undefined, 'risky');
  const gated = async (call, folder?) => (await ask(call, folder)).needsPasskey;
  expect([await gated(run('ls')), await gated(run('ls'), 'src'), await gated(write('a.ts'))]).toEqual([
    ...[false, false, false],
  ]);
  for (const call of [run('npm test'), run('ls', { settings: { env: { LD_PRELOAD: 'x' } } })])
    expect(await gated(call), JSON.stringify(call)).toBe(true);
  expect([await gated(run('ls'), '..'), await gated(run('cat id_rsa'), '.ssh')]).toEqual([true, true]);
  expect(await gated(write('.claude/settings.json'))).toBe(true);
  expect(push().body).toContain('May run later');

  const onTole = async (command) =>
    (await rig.asked({ tool: 'run_command', description: `run: ${command}` })).needsPasskey;
  expect([await onTole('ls'), await onTole('make')]).toEqual([false, true]);
});

describe('a card that touches Nod’s data', () => {
  test('says so, however the place is named, and is offered no rule', async () => {
    const { ask, push, data, workspace } = await inTerminal();
    symlinkSync(data, join(workspace, 'link'));
    const nearby = `../${basename(dirname(data))}/kept here`;
    for (const [call, folder] of [
      [run(`cat '${data}/relay.json'`)],
      [run(`ls ${nearby.replace(' ', '\\ ')}`)],
      [run('cat ~/.local/state/nod/relay.json')],
      [run('ls "$NOD_DATA"')],
      [run('cp mine ~/.local/state/nod-launcher/launch.sh')],
      [write(join(homedir(), '.local/state/nod-launcher/copies/1/nod.js'))],
      [run('cat relay.json'), nearby],
      [write('link/relay.json')],
      [{ kind: 'other', tool: 'Read', input: { file_path: `${data}/relay.json` } }],
    ]) {
      const { risks, ruleOffers } = await ask(call, folder);
      expect([risks.includes('nod_data'), ruleOffers], JSON.stringify(call)).toEqual([true, undefined]);
    }
    expect(push().body).toContain('Touches Nod’s own data.');
    for (const call of [run('cat relay.json'), run('ls state/node'), write('src/relay.ts')])
      expect((await ask(call)).risks).not.toContain('nod_data');
  });

  test('says so on tole and on the desk, and can still be allowed', async () => {
    const { rig, data } = await inTerminal();
    const card = await rig.asked({ tool: 'run_command', description: `run: cat "${data}/relay.json"` });
    expect(card.risks).toEqual(['runs_program', 'nod_data']);
    expect(await rig.decide(card, 'allow', { ms: 3_000 })).toMatchObject({ status: 'approved' });

    await rig.relay.desk.apiFor().spend({ task: 't', tool: 'command', command: ['ls', data], cents: 1 }, 0);
    expect(rig.state().approvals.at(-1).risks).toEqual(['runs_program', 'nod_data']);
  });
});

describe('on tole, the rule for edits', () => {
  const creating = (target: string) => ({
    tool: 'write_file',
    summary: { kind: 'create_file', effect: 'adds', target, insideWorkspace: true, preview: ['+ x'] },
  });

  test('does not cover what a dot path leads to', async () => {
    const rig = await startSessionRig({ local: true });
    const { id: sessionId } = await rig.start('hello');
    symlinkSync('env.sh', join(rig.tole.workspace, '.envrc'));
    const [linked, plain] = [
      await rig.asked({ sessionId, ...creating('env.sh') }),
      await rig.asked({ sessionId, ...creating('a.txt') }),
    ];
    expect([linked.risks, linked.ruleOffers]).toEqual([['runs_later'], undefined]);
    expect(plain.ruleOffers).toMatchObject([{ id: 'edits' }]);
  });

  test('is not offered where Nod cannot look at the workspace', async () => {
    const rig = await startSessionRig();
    const { id: sessionId } = await rig.start('hello');
    expect(await rig.asked({ sessionId, ...creating('a.txt') })).not.toHaveProperty('ruleOffers');
  });
});
