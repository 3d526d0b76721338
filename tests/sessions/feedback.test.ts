import { describe, expect, test } from 'vitest';
import { limits } from '#protocol/limits.ts';
import { startSessionRig } from '../support/session-rig.ts';

describe.each([
  ['current tole', { generation: 'current' }, 'The agent has not read this, so'],
  ['classic tole on this machine', { generation: 'classic', local: true }, 'The agent has not read this, so'],
  ['classic tole elsewhere', { generation: 'classic' }, 'If the agent has not read this,'],
])('on %s', (_name, options, lead) => {
  const steering = async (rig, session) =>
    (await rig.turns(session))
      .filter(({ kind }) => kind === 'steer')
      .map(({ status, note }) => note ?? status);

  test('steering is read once the agent has it, and what a cancel left over says what will become of it', async () => {
    const rig = await startSessionRig(options);
    const session = await rig.start('wait');
    await rig.steer(session, 'be brief');
    await rig.advance(2_000);
    expect(await steering(rig, session)).toEqual(['queued']);
    rig.tole.release();
    await rig.advance(1_000);

    await rig.prompt(session, 'wait again');
    await rig.steer(session, 'be brief');
    await rig.settle(rig.relay.sessions.cancel(session));
    await rig.advance(1_000);
    expect(await steering(rig, session)).toEqual(['read', `${lead} the next prompt will bring it along.`]);
    await rig.restart();
    await rig.prompt(session, 'next');
    await rig.advance(1_000);
    expect(await steering(rig, session)).toEqual(['read', 'read']);
    expect(rig.tole.steered).toEqual(['be brief', 'be brief']);
  });

  test('steering left at a denied call goes with the next prompt', async () => {
    const rig = await startSessionRig(options);
    const session = await rig.start('wait then write a.txt hi');
    await rig.steer(session, 'be brief');
    rig.tole.release();
    await rig.advance(1_000);
    await rig.decide(rig.pendingOf(session), 'deny');
    expect(rig.session(session).latest).toMatch(/^Denied: \w+ a.txt$/);
    await rig.prompt(session, 'next');
    await rig.advance(1_000);
    expect(`${rig.tole.steered} ${rig.prompts().at(-1).body.text}`).toContain('be brief');
    expect(await steering(rig, session)).toEqual(['read']);
  });

  test('running out of steps reads as that', async () => {
    const rig = await startSessionRig(options);
    expect((await rig.start('ramble')).latest).toContain('ran out of steps');
  });
});

test('steering is seen to be read while its turn still runs, and lost when tole restarts', async () => {
  const rig = await startSessionRig();
  const session = await rig.start('wait');
  await rig.steer(session, 'first');
  await rig.settle(rig.relay.sessions.cancel(session));
  await rig.advance(1_000);
  await rig.prompt(session, 'wait again');
  await rig.steer(session, 'second');
  await rig.advance(2_000);
  const statuses = async () => (await rig.turns(session)).map(({ status }) => status);
  expect(await statuses()).toEqual(['cancelled', 'read', 'running', 'queued']);
  rig.tole.restart();
  await rig.advance(3_000);
  expect(await statuses()).toEqual(['cancelled', 'read', 'failed', 'ended']);
});

test('a session is cancelling from a cancel that the box took until its turn has stopped', async () => {
  const rig = await startSessionRig();
  const session = await rig.start('wait');
  const cancel = () => rig.settle(rig.relay.sessions.cancel(session));
  rig.tole.fault(/cancel/, { status: 503, body: {} }, { times: 1 });
  await cancel();
  expect(rig.session(session).cancelling).toBeUndefined();
  rig.tole.fault(/cancel/, { status: 200, body: { cancelled: true } }, { times: 1 });
  await cancel();
  await rig.advance(5_000);
  expect(rig.session(session)).toMatchObject({ state: 'running', cancelling: true });
  rig.tole.release();
  await rig.advance(1_000);
  expect([rig.session(session).state, rig.session(session).cancelling]).toEqual(['idle', undefined]);
});

test('a refused first prompt leaves no session, however often it is tried', async () => {
  const rig = await startSessionRig();
  rig.tole.fault(/prompt/, { status: 400, body: { error: 'no model' } });
  for (const _tap of [1, 2, 3]) {
    expect(await rig.start('hello')).toMatchObject({ code: 'refused' });
    await rig.advance(1_000);
  }
  expect(
    rig.tole.requests.filter(({ method, path }) => `${method} ${path}` === 'POST /sessions'),
  ).toHaveLength(1);
  await rig.restart();
  expect(rig.state().sessions).toEqual([]);
  expect((await rig.pair().api('GET', '/api/boxes/tole/past-sessions')).body.sessions).toEqual([]);
  rig.tole.clearFaults();
  await rig.start('hello');
  await rig.advance(2_000);
  expect(rig.state().sessions).toMatchObject([{ title: 'hello', state: 'idle' }]);
});

test('a start and a prompt have room for the most images that they may carry', async () => {
  const rig = await startSessionRig();
  const { id } = await rig.start('hello');
  const image = { mimeType: 'image/png', data: Buffer.alloc(limits.imageBytes).toString('base64') };
  const body = {
    requestId: 'with-images',
    goal: 'see',
    text: 'see',
    images: Array(limits.imagesPerPrompt).fill(image),
  };
  for (const path of ['sessions', `sessions/${id}/prompt`])
    expect((await rig.pair().api('POST', `/api/boxes/tole/${path}`, body)).body.error.code).toBe(
      'unsupported',
    );
});
