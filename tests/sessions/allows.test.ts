import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { LOCAL_URL, startSessionRig } from '../support/session-rig.ts';
import { ConnectionDropped } from '../support/tole/wire.ts';

const CHANGED = 'Allowed, but the agent changed its request and nothing ran.';
const SETUPS = {
  'current tole': { generation: 'current' },
  'classic tole on this machine': { generation: 'classic', local: true },
  'classic tole elsewhere': { generation: 'classic' },
};

async function allowFirst(options, goal: string) {
  const rig = await startSessionRig(options);
  const session = await rig.start(goal);
  const first = rig.pendingOf(session);
  await rig.decide(first, 'allow', { ms: 3_000 });
  return { rig, session, first: () => rig.approval(first.remoteId) };
}

describe.each(Object.entries(SETUPS))('an allow on %s', (name, options) => {
  const hasRecord = !name.endsWith('elsewhere');

  test('that the model words anew ran nothing, and both cards say so', async () => {
    const { rig, session, first } = await allowFirst(options, 'vary write a.txt hi');
    const second = rig.pendingOf(session);
    await rig.decide(second, 'allow', { ms: 3_000 });
    await rig.restart();
    await rig.advance(2_000);
    for (const allowed of [first(), rig.approval(second.remoteId)])
      expect(allowed).toMatchObject({ status: 'approved', answeredBy: 'Pixel', reason: CHANGED });
    for (const { reason } of [second, rig.pendingOf(session)])
      expect(reason).toContain('allowed, but the agent changed its request and nothing ran');
    expect((await rig.turns(session)).map(({ note }) => note)).toEqual([null, CHANGED, CHANGED]);
    expect(existsSync(join(rig.tole.workspace, 'a.txt'))).toBe(false);
  });

  test('whose call the model drops ran nothing', async () => {
    const { first } = await allowFirst(options, 'drop write a.txt hi');
    expect(first().reason).toBe(hasRecord ? CHANGED : 'Allowed, but the turn ended and nothing ran.');
  });

  test('that ran, and led to the next request, is ordinary, and shows what it wrote where it can', async () => {
    const { rig, session, first } = await allowFirst(options, 'twice write a.txt hi');
    const second = rig.pendingOf(session);
    await rig.decide(second, 'allow', { ms: 3_000 });
    expect([first().reason, second.reason, rig.approval(second.remoteId).reason]).toEqual([null, null, null]);
    const wrote = (path) => (hasRecord ? { path, content: 'hi', truncated: false } : undefined);
    expect((await rig.turns(session)).map((turn) => turn.wrote)).toEqual([
      undefined,
      wrote('a.txt'),
      wrote('a.txt.2'),
    ]);
  });

  test('that is confirmed only after a restart of the relay still shows its turn', async () => {
    const rig = await startSessionRig(options);
    const session = await rig.start('write a.txt hi');
    const isCutOff = () => rig.tole.applied.length > 0;
    const url = rig.relay.boxes.get('tole').url;
    rig.network.hosts.set(url, async (request) => {
      const reply = await rig.tole.handle(request);
      if (isCutOff()) throw new ConnectionDropped();
      return reply;
    });
    await rig.decide(rig.pendingOf(session), 'allow');
    expect(await rig.turns(session)).toHaveLength(1);
    await rig.stop();
    rig.network.hosts.set(url, rig.tole.handle);
    await rig.restart();
    await rig.advance(3_000);
    expect((await rig.turns(session))[1]).toMatchObject({
      kind: 'resume',
      by: 'Pixel',
      answer: hasRecord ? 'Wrote a.txt.' : null,
    });
  });
});

test('a rule does not answer a request that the model keeps changing, however slowly the box tells', async () => {
  const rig = await startSessionRig({ local: true });
  const session = await rig.start('vary write a.txt hi');
  const { id, digest } = rig.pendingOf(session);
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  const { handle } = rig.tole;
  rig.network.hosts.set(LOCAL_URL, async (request) => {
    if (request.path.includes('/entries')) await held;
    return handle(request);
  });
  const answer = { decision: 'allow', digest, remember: 'edits' };
  await rig.settle(rig.pair().api('POST', `/api/approvals/${id}/decision`, answer));
  expect(await rig.asked()).toMatchObject({ status: 'pending' });
  release();
  await rig.advance(10_000);
  expect(rig.relay.inbox.rules.all()).toHaveLength(1);
  expect(rig.tole.decisions).toHaveLength(1);
  expect(rig.pendingOf(session).reason).toContain('nothing ran');
});

test('a card that hides a write says how to see it, outside what its digest covers', async () => {
  const rig = await startSessionRig({ generation: 'classic' });
  const { id, omitted } = await rig.asked();
  expect(omitted).toContain('nod box add --acp tole');
  expect(rig.relay.inbox.get(id).content.omitted).toBe(
    'tole does not show what will be written, or whether it replaces a file.',
  );
});

test('a background job is offered for review, however short', async () => {
  const rig = await startSessionRig({ generation: 'classic' });
  const phone = rig.subscriber();
  await rig.start("job sh -c 'echo one; echo two'");
  await rig.advance(1_000);
  expect(phone.received[0].data.actions.map(({ title }) => title)).toEqual(['Review', 'Deny']);
});
