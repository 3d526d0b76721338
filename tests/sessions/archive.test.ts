import { expect, test } from 'vitest';
import { startAcpRig } from '../support/acp/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';

const archiver =
  (rig, { boxId, id }, phone = rig.pair()) =>
  (archived: boolean) =>
    phone.api('PUT', `/api/boxes/${boxId}/sessions/${id}/archived`, { archived });

test('an archived session stays so through a restart, until it is brought back or has another turn', async () => {
  const rig = await startSessionRig();
  const session = await rig.start('one');
  await rig.advance(1_000);
  const archive = archiver(rig, session);
  expect((await archive(true)).body.session.archived).toBe(true);
  expect((await archive(false)).body.session.archived).toBeUndefined();
  await archive(true);
  await rig.restart();
  await rig.advance(5_000);
  expect(rig.session(session).archived).toBe(true);
  await rig.prompt(session, 'two');
  await rig.advance(1_000);
  expect(rig.session(session)).toMatchObject({ state: 'idle', latest: expect.stringContaining('two') });
  expect(rig.session(session).archived).toBeUndefined();
});

test.each(['wait', 'run make'])('a session at "%s" cannot be archived', async (goal) => {
  const rig = await startAcpRig();
  const session = await rig.start(goal);
  await rig.until(() => rig.agent.held.size > 0 || rig.pendingOf(session));
  expect((await archiver(rig, session)(true)).status).toBe(409);
  await rig.cancel(session);
  await rig.ended(session);
  expect(rig.session(session).archived).toBeUndefined();
});
