import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { runRelay } from '../../server-push-relay/cli/run-relay.ts';
import { realWorld } from '../../server-push-relay/system/world.ts';
import { afterTest } from '../support/cleanup.ts';
import { skipLoudly } from '../support/skipped.ts';
import { tempDir } from '../support/temp.ts';
import { compareVersions } from '../support/tole/builds.ts';
import { rawClient } from '../support/tole/client.ts';
import { HOW_TO_INSTALL_TOLE, realToleBuilds, startRealTole } from '../support/tole/real.ts';

const CHANGED = 'Allowed, but the agent changed its request and nothing ran.';
const builds = realToleBuilds();
if (builds.length === 0) skipLoudly('turns on real tole', HOW_TO_INSTALL_TOLE);

const until = (check) => vi.waitUntil(check, { timeout: 15_000 });

/** `toldDir` is the sessions folder that the relay is told of. */
async function startStack(build, { sessionsDir = undefined, toldDir = sessionsDir } = {}) {
  const tole = await startRealTole(build, { flags: sessionsDir ? ['--sessions-dir', sessionsDir] : [] });
  afterTest(() => tole.stop());
  const options = { data: tempDir(), host: '127.0.0.1', port: 0, tole: tole.url, toleToken: tole.token };
  const { relay, stop } = await runRelay({ ...options, sessionsDir: toldDir }, { ...realWorld, log() {} });
  afterTest(stop);
  await until(() => relay.boxes.get('tole').can('prompt'));
  const { sessions, inbox, feed } = relay;
  const request = (fields) => ({ requestId: randomUUID(), ...fields });
  const pending = ({ id }) =>
    until(() =>
      feed.state().approvals.find(({ sessionId, status }) => sessionId === id && status === 'pending'),
    );
  return {
    ...{ tole, relay, pending },
    start: (goal) => sessions.start('tole', request({ goal }), 'Pixel'),
    prompt: ({ boxId, id }, text) => sessions.prompt({ boxId, id }, request({ text }), 'Pixel'),
    steer: ({ boxId, id }, text) => sessions.steer({ boxId, id }, request({ text }), 'Pixel'),
    async answer(session, decision) {
      const { id, digest } = await pending(session);
      await until(() => sessions.directory.get(session).turn === null);
      await inbox.decide(id, { decision, digest }, { name: 'Pixel', deviceId: 'pixel', via: 'app' });
      return () => inbox.get(id);
    },
    turnsAre: (session, turns) =>
      expect
        .poll(async () => (await sessions.detail(session)).turns, { timeout: 15_000 })
        .toMatchObject(turns),
  };
}

describe.each(builds)('with tole $version', (build) => {
  const oldest = compareVersions(build.version, '0.9.0') < 0;

  test.each(['can', 'cannot'])('an allow that ran nothing says so, when the file %s be read', async (can) => {
    const options = can === 'can' ? {} : { toldDir: tempDir() };
    const { tole, start, answer, pending, turnsAre } = await startStack(build, options);
    const varying = await start('vary write a.txt hi');
    const first = await answer(varying, 'allow');
    expect((await pending(varying)).reason).toContain('nothing ran');
    await until(() => first().reason === CHANGED);
    expect(existsSync(join(tole.workspace, 'a.txt'))).toBe(false);

    const dropped = await answer(await start('drop write b.txt hi'), 'allow');
    expect(await until(() => dropped().reason)).toContain('nothing ran');

    const steady = await start('twice write c.txt hi');
    const ran = await answer(steady, 'allow');
    expect([(await pending(steady)).reason, ran().reason]).toEqual([null, null]);
    await turnsAre(steady, [{}, { status: 'asked', ...(can === 'can' && { wrote: { content: 'hi' } }) }]);
  });

  test('a session from outside Nod stays one through two redirects', async () => {
    const { tole, relay, answer, prompt, turnsAre } = await startStack(build);
    const folder = oldest ? tole.workspace : join(tole.workspace, 'app');
    mkdirSync(folder, { recursive: true });
    const raw = rawClient(tole);
    const session = { boxId: 'tole', id: (await raw.post('/sessions', { cwd: folder })).body.sessionId };
    await until(() => relay.sessions.directory.find(session)?.[oldest ? 'live' : 'folder']);
    await raw.post(`/sessions/${session.id}/prompt`, { text: 'write a.txt hi' });
    for (const name of ['b.txt', 'c.txt']) {
      await answer(session, 'deny');
      await prompt(session, `write ${name} hi`);
    }
    await answer(session, 'allow');
    const theirs = oldest ? [] : [{ by: null, text: 'write a.txt hi', status: 'denied' }];
    await until(() => relay.sessions.directory.get(session).latest === 'Wrote c.txt.');
    expect(readFileSync(join(folder, 'c.txt'), 'utf8')).toBe('hi');
    expect(relay.feed.state().sessions).toMatchObject([{ id: session.id }]);
    if (oldest) return;
    await turnsAre(session, [...theirs, { status: 'denied' }, { status: 'asked' }, { status: 'answered' }]);
    expect((await relay.sessions.detail(session)).usage.turns).toHaveLength(3);
  });

  // The oldest release has no steering.
  if (oldest) return;

  test('with --sessions-dir: steering, a cancel, a job and running out of steps', async () => {
    const stack = await startStack(build, { sessionsDir: tempDir() });
    const { tole, relay, start, prompt, steer, answer, pending, turnsAre } = stack;
    const session = await start('wait');
    await until(tole.waiting);
    await steer(session, 'be brief');
    await relay.sessions.cancel(session);
    await turnsAre(session, [
      { status: 'cancelled' },
      { note: expect.stringMatching(/^The agent has not read/) },
    ]);
    await prompt(session, "job sh -c 'echo one; echo two'");
    expect((await pending(session)).title).toBe('Start a background job: sh -c echo one; echo two');
    await answer(session, 'allow');
    await turnsAre(session, [
      {},
      { status: 'read', note: null },
      {},
      { answer: expect.stringContaining('Ran sh') },
    ]);
    await turnsAre(await start('ramble'), [{ note: expect.stringContaining('ran out of steps') }]);
  });
});
