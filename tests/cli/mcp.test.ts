import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { startDesk } from '../support/desk.ts';
import { builtNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

const MAKE = { tool_name: 'Bash', input: { command: 'make' } };
const textOf = async (result) => (await result).content[0].text;

async function startScene() {
  const desk = await startDesk();
  const client = new Client({ name: 'test', version: '1' });
  const args = [builtNod, 'mcp', '--data', desk.relay.dataDir];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: tempDir(), stderr: 'ignore' }),
  );
  afterTest(() => client.close());
  return {
    ...desk,
    client,
    call: (name: string, input, options?) => client.callTool({ name, arguments: input }, undefined, options),
    async answer(answer: (card) => object) {
      const [card] = await desk.pending(1);
      await desk.api('POST', `/api/approvals/${card.id}/decision`, { digest: card.digest, ...answer(card) });
      return card;
    },
  };
}

test('the same question after an allow is asked afresh', async () => {
  const { call, answer } = await startScene();
  for (const [decision, status] of [
    ['allow', 'approved'],
    ['deny', 'denied'],
  ]) {
    const asked = call('ask', { question: 'Deploy?' });
    await answer(() => ({ decision }));
    expect((await asked).structuredContent.status).toBe(status);
  }
});

test('ask gives the answer and its note, and notify reaches the inbox', async () => {
  const { client, call, answer, api } = await startScene();
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['ask', 'notify', 'approve']);
  expect(tools[0].inputSchema).toMatchObject({
    required: ['question'],
    properties: { timeout: { description: expect.stringContaining('Seconds') } },
  });

  const progress = [];
  const denied = call(
    'ask',
    { question: 'Deploy?', detail: '', choices: [] },
    { onprogress: (one) => progress.push(one) },
  );
  await answer(() => ({ decision: 'deny', note: 'After lunch' }));
  expect((await denied).structuredContent).toMatchObject({
    status: 'denied',
    answeredBy: 'Pixel',
    note: 'After lunch',
  });
  expect(progress[0]).toMatchObject({ message: 'Waiting for an answer' });

  const chosen = call('ask', {
    question: 'Where?',
    detail: '# Why',
    format: 'markdown',
    choices: ['eu', 'us'],
    text: true,
  });
  const card = await answer(({ questions: [{ id, options }] }) => ({
    decision: 'allow',
    answers: [{ questionId: id, optionIds: [options[1].id], text: 'east' }],
  }));
  expect(card).toMatchObject({ detail: '# Why', format: 'markdown' });
  expect(JSON.parse(await textOf(chosen))).toMatchObject({
    status: 'answered',
    choices: ['us'],
    text: 'east',
  });

  expect(await textOf(call('notify', { text: 'Tests pass' }))).toBe('Sent.');
  expect(JSON.stringify((await api('GET', '/api/history')).body)).toContain('Tests pass');
  for (const input of [{ question: ' ' }, { question: 'Where?', options: ['eu'] }])
    expect(await call('ask', input)).toMatchObject({ isError: true });
});

test('a time-out, a cancel or the client leaving withdraws what was asked', async () => {
  const { client, call, pending, approvals } = await startScene();
  expect((await call('ask', { question: 'Soon?', timeout: 0.05 })).structuredContent.status).toBe(
    'unanswered',
  );
  const cancel = new AbortController();
  for (const [options, leave] of [
    [{ signal: cancel.signal }, () => cancel.abort()],
    [{}, () => client.close()],
  ]) {
    const calls = Promise.allSettled([
      call('ask', { question: 'Deploy?' }, options),
      call('approve', MAKE, options),
    ]);
    await pending(2);
    await leave();
    await pending(0);
    await calls;
  }
  const ends = await approvals();
  expect(ends.map(({ status }) => status)).toEqual(Array(5).fill('withdrawn'));
  // What the relay says when a lease runs out.
  expect(ends.map(({ reason }) => reason)).not.toContain('The agent stopped waiting for Nod.');
});

test('approve allows only what a person allowed', async () => {
  const { call, answer, pending, relay } = await startScene();
  const approve = async () => JSON.parse(await textOf(call('approve', MAKE)));
  const allowed = approve();
  const card = await answer(() => ({ decision: 'allow' }));
  expect(card).toMatchObject({
    subject: null,
    preview: ['$ make'],
    omitted: expect.stringContaining('changed folder'),
  });
  expect(await allowed).toEqual({ behavior: 'allow', updatedInput: MAKE.input });

  const cutOff = approve();
  await pending(1);
  await relay.kill();
  await relay.start();
  await answer(() => ({ decision: 'allow' }));
  expect(await cutOff).toMatchObject({ behavior: 'allow' });

  await relay.stop();
  rmSync(join(relay.dataDir, 'nod.db'));
  expect(await approve()).toEqual({
    behavior: 'deny',
    message: expect.stringContaining('No relay is running'),
  });
  expect(await call('ask', { question: 'Deploy?' })).toMatchObject({ isError: true });
});
