import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PastSessions, SessionDetail } from '#protocol/session.ts';
import { State } from '#protocol/state.ts';
import { TranscriptPage } from '#protocol/transcript.ts';
import { TOLE_URL } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';
import { directClient } from './direct-client.ts';
import { spoiled, toJson } from './junk.ts';
import { seed } from './seed.ts';

/** A relay whose tole has a session with a past, and one of whose replies can be replaced. */
async function fuzzRig() {
  const rig = await startSessionRig();
  const { token } = rig.pair();
  const call = directClient(rig.relay);
  const session = await rig.start('write notes.txt hello');
  await rig.advance(1_000);
  await rig.decide(rig.pendingOf(session), 'allow', { ms: 5_000 });
  rig.logged.length = 0;

  return Object.assign(rig, {
    sessionId: session.id,
    read: (path: string) => rig.settle(call(token, 'GET', path)),
    sample: async (path: string) =>
      (await rig.tole.handle({ method: 'GET', path, headers: rig.tole.headers })).body,
    replace(path: string, body: unknown) {
      rig.network.hosts.set(TOLE_URL, (request) =>
        request.path.split('?')[0] === path ? { status: 200, text: toJson(body) } : rig.tole.handle(request),
      );
    },
  });
}

const check = (arbitrary, numRuns: number, property) =>
  fc.assert(fc.asyncProperty(arbitrary, property), { seed, numRuns, endOnFailure: true });

test('a spoiled row is shown, and never hides the sound one beside it', async () => {
  const rig = await fuzzRig();
  const rows = [rig.tole.ask(), rig.tole.askDelegated()];
  let runs = 0;
  await check(fc.oneof(...rows.map(spoiled)), 300, async (row) => {
    const sound = { ...rows[0], id: `sound-${++runs}` };
    const odd = rows.some(({ id }) => id === row?.id) ? { ...row, id: `odd-${runs}` } : row;
    rig.replace('/approvals', { approvals: [odd, sound] });
    await rig.advance(1_000);
    const pending = State.parse(rig.state()).approvals.filter(({ status }) => status === 'pending');
    expect(pending.map(({ remoteId }) => remoteId)).toEqual(expect.arrayContaining([sound.id]));
    expect([pending.length, rig.logged]).toEqual([2, []]);
  });
});

test.each([
  ['usage report', '/sessions/:id/status', '/sessions/:id', SessionDetail],
  ['transcript', '/sessions/:id/entries', '/sessions/:id/transcript', TranscriptPage],
  ['session index', '/sessions/index', '/past-sessions', PastSessions],
])('a spoiled %s gives a reply that the app can read, or a plain refusal', async (_what, from, to, Reply) => {
  const rig = await fuzzRig();
  const [source, route] = [from, `/api/boxes/tole${to}`].map((path) => path.replace(':id', rig.sessionId));
  let answered = 0;
  await check(spoiled(await rig.sample(source)), 200, async (spoilt) => {
    rig.replace(source, spoilt);
    const { status, body } = await rig.read(route);
    if (status === 200) expect(Reply.safeParse(body).error).toBeUndefined();
    else expect(body.error.code).toBe('unavailable');
    answered += Number(status === 200);
    expect(rig.logged).toEqual([]);
  });
  expect(answered).toBeGreaterThan(50);
});

test('a spoiled mission report leaves the mission readable, and ends it only when it says so', async () => {
  const rig = await fuzzRig();
  const first = await rig.mission('Tidy up');
  await rig.advance(5_000);
  const sample = await rig.sample(`/missions/${first.id}`);
  expect(sample.running).toBe(false);
  await check(spoiled(sample), 100, async (report) => {
    const running = { running: true, outcome: 'Running', goal: 'Tidy up', budget: {}, report: null };
    rig.replace(`/missions/${first.id}`, report);
    rig.relay.sessions.directory.update(first, { mission: running });
    await rig.advance(2_000);
    const { mission } = SessionDetail.parse((await rig.read(`/api/boxes/tole/sessions/${first.id}`)).body);
    const saysEnded = report?.running === false && typeof report.status === 'string';
    // A status that turns into deep nesting on the wire is no longer a string.
    if (!saysEnded || toJson(report.status).startsWith('"')) expect(mission.running).toBe(!saysEnded);
    expect(rig.logged).toEqual([]);
  });
});
