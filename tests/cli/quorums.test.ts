import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { startTeamDesk } from '../support/desk.ts';
import { builtNod, runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const BOTH = [{ person: 'ops' }, { person: 'security' }];

test('ask and spend take approvers from flags or variables, say how far the count is, and list who allowed', async () => {
  const { relay, answerAs } = await startTeamDesk();
  const env = { NOD_APPROVER: 'OPS, security', NOD_APPROVALS: '2' };
  const nod = (command: string, ...words: string[]) =>
    runNod([command, '--data', relay.dataDir, ...words], { env });
  async function allowedByBoth(run) {
    await expect.poll(run.output).toContain('0 of 2 allowed. Waiting for ops and security…');
    await answerAs('ops');
    await expect.poll(run.output).toContain('1 of 2 allowed (ops). Waiting for security…');
    await answerAs('security');
    return run;
  }

  const asked = await allowedByBoth(nod('ask', 'Deploy?', '--json'));
  expect(JSON.parse(asked.stdout)).toMatchObject({ status: 'approved', approvalsNeeded: 2, allowedBy: BOTH });
  const flags = ['--approver', 'Ops', '--approver', ' security', '--approvals', '2', '--budget', '10'];
  expect(
    await allowedByBoth(runNod(['spend', '1', ...flags, '--data', relay.dataDir, '--', 'pwd'])),
  ).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Allowed by ops and security.'),
  });
  // What an empty variable leaves behind must not open the question to everyone.
  expect(await nod('ask', 'Deploy?', '--approver', '')).toMatchObject({
    code: 2,
    stderr: 'nod: --approver must not be blank.\n',
  });
});

test('the list of tokens gains a column with the first floor or person, and MCP asks under that floor', async () => {
  const { relay, pending, answerAs } = await startTeamDesk();
  expect((await relay.nod('agent', 'list')).stdout).toMatch(/^ID +NAME +DAILY CEILING +UNASKED TODAY\n/);
  const made = await relay.nod('agent', 'add', 'ci', '--approver', 'ops,Security', '--person', 'Boss');
  expect(made.stderr).toContain('Each of its requests and spends needs ops or security.');
  expect((await relay.nod('agent', 'list')).stdout).toMatch(
    /PERSON.*NEEDS\n.*\n.* ci +boss .* ops or security\n$/,
  );

  const client = new Client({ name: 'test', version: '1' });
  const env = { HOME: tempDir(), PATH: process.env.PATH, NOD_RELAY: relay.url, NOD_AGENT_TOKEN: made.stdout };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [builtNod, 'mcp'], env, stderr: 'ignore' }),
  );
  afterTest(() => client.close());
  const progress = [];
  const ask = (input) =>
    client.callTool({ name: 'ask', arguments: { question: 'Deploy?', ...input } }, undefined, {
      onprogress: ({ message }) => progress.push(message),
    });
  expect(await ask({ approvers: ['boss'] })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('cannot name “boss”') }],
  });
  const asked = ask({ approvers: [], approvals: 2 });
  await pending(1);
  await answerAs('ops');
  await expect.poll(() => progress).toContain('1 of 2 allowed (ops). Waiting for security…');
  await answerAs('security');
  expect((await asked).structuredContent).toMatchObject({ status: 'approved', allowedBy: BOTH });
});
