import { expect, test } from 'vitest';
import { startAcpRig } from '../support/acp/rig.ts';

// tests/real/acp-agents.test.ts found these on the real agents.

test('a first prompt goes to the run that opened the session, since agents cannot take up an empty one', async () => {
  const rig = await startAcpRig('claude');
  await rig.ended(await rig.start('hello'));
  expect(rig.agent.heard.map(({ method }) => method)).toEqual([
    'initialize',
    'session/new',
    'session/set_mode',
    'session/prompt',
  ]);
});

test('a card has what the agent said of an input before it asked', async () => {
  const rig = await startAcpRig('opencode', {
    edit: ({ path, text }) => ({
      call: { rawInput: { filePath: path, content: text } },
      request: { rawInput: { filepath: path, diff: '@@ -0,0 +1,1 @@\n+indented\n' } },
    }),
  });
  const card = await rig.card(await rig.start('write a.txt   indented\n'));
  expect(card).toMatchObject({ omitted: null, detail: expect.stringContaining('\n+  indented') });
});
