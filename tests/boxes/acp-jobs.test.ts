import { once } from 'node:events';
import { expect, test } from 'vitest';
import { processes } from '../../server-push-relay/system/processes.ts';
import { startAcpRig } from '../support/acp/rig.ts';
import { afterTest } from '../support/cleanup.ts';
import { skipLoudly } from '../support/skipped.ts';
import { tempDir } from '../support/temp.ts';

const MINUTE = 60_000;
const notesOf = async (rig, session) => (await rig.lines(session)).filter((line) => line.startsWith('note'));

test('an idle agent is kept while it reports a background job, however many others are idle', async () => {
  const rig = await startAcpRig();
  const session = await rig.start('jobs server');
  await rig.ended(session);
  const [child] = rig.processes.running();
  for (let count = 0; count < 4; count++) await rig.ended(await rig.start('hi'));
  await rig.advance(20 * MINUTE);
  expect(rig.processes.running()).toEqual([child]);

  await rig.prompt(session, 'jobs');
  await rig.ended(session, 2);
  await rig.advance(6 * MINUTE);
  expect([rig.processes.running(), await notesOf(rig, session)]).toEqual([[], []]);
});

test.each([
  ['a restart', (rig) => rig.restart()],
  [
    'a day unused',
    async (rig) => {
      rig.clock.skip(25 * 60 * MINUTE);
      await rig.advance(2 * MINUTE);
      expect(rig.processes.running()).toEqual([]);
    },
  ],
])('a job that ends with its agent at %s is named, once', async (_, stop) => {
  const rig = await startAcpRig();
  const session = await rig.start('jobs server');
  await rig.ended(session);
  await stop(rig);
  await rig.restart();
  expect(await notesOf(rig, session)).toEqual([expect.stringMatching(/in the background: server/)]);
});

test.each([
  ['during a command is a job', 0, 1],
  ["before any command is the agent's own", MINUTE, 0],
])('on an agent that reports none, a process that began %s', async (_, earlierMs, kept) => {
  const rig = await startAcpRig('gemini');
  const session = await rig.start('run npm start &');
  const card = await rig.card(session);
  const [child] = rig.processes.running();
  const startedAt = rig.clock.now() - earlierMs;
  child.started = () => [{ ageMs: rig.clock.now() - startedAt }];
  await rig.answer(card, 'allow');
  await rig.ended(session);
  await rig.advance(20 * MINUTE);
  expect(rig.processes.running()).toHaveLength(kept);
  child.started = () => [];
  await rig.advance(MINUTE);
  expect([rig.processes.running(), await notesOf(rig, session)]).toEqual([[], []]);
});

if (process.platform !== 'linux') skipLoudly("finding a child's processes", 'Only Linux has /proc.');
else
  test('a real child is seen to have started its descendants and its orphans, and nothing else', async () => {
    const script = '(sleep 61 &); env -i /bin/sleep 62 & echo ready; wait';
    const child = processes.spawn(['/bin/sh', '-c', script], { cwd: tempDir(), env: {} });
    afterTest(() => child.stop());
    await once(child.output, 'data');
    await expect
      .poll(() =>
        child
          .started()
          .map(({ command }) => command)
          .sort(),
      )
      .toEqual(['/bin/sleep 62', 'sleep 61']);
  });
