import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { TerminalBox } from '../../server-push-relay/boxes/terminal/terminal-box.ts';
import { playEpisode } from './model/episode.ts';
import { seed } from './seed.ts';

// NOD_TEST_APPROVALS=10500 NOD_TEST_SEED=7 npx vitest run tests/faults/model also prints what happened, and how often.
const approvals = Number(process.env.NOD_TEST_APPROVALS ?? 1_000);
const PER_EPISODE = 100;
const episodes = Array.from({ length: Math.ceil(approvals / PER_EPISODE) }, (_, index) => `${seed}.${index}`);

const tally = {};
function count(group: string, name: string) {
  tally[group] ??= {};
  tally[group][name] = (tally[group][name] ?? 0) + 1;
}

test.each(episodes)('the promises hold through random faults (episode %s)', async (episode) => {
  const violations = await playEpisode(episode, PER_EPISODE, count);
  // The message shows while a long run is still going.
  expect(violations, violations.join('\n')).toEqual([]);
});

const IN_PROJECTS = { ask: 0, 'the same in a project': 3_000, tap: 3_000 };

test('the promises hold where most requests are in a few projects', async () => {
  const uses = [];
  const note = (_group, name) => name === 'allowed by a project’s rule' && uses.push(name);
  expect(await playEpisode(`${seed}.projects`, PER_EPISODE, note, IN_PROJECTS)).toEqual([]);
  expect(uses.length).toBeGreaterThan(0);
});

const blindSpots = {
  machine: ({ session }) => (session.host = 'laptop'),
  repository: ({ act }) => (act.project.id = 'any'),
  place: ({ act }) => (act.exact.folder = ''),
  sandbox: ({ act }) => (act.exact.hash = /make .*/.exec(act.exact.text)[0]),
};

test.each(Object.keys(blindSpots))('the model catches a relay whose rules ignore the %s', async (what) => {
  const { ask } = TerminalBox.prototype;
  const spy = vi.spyOn(TerminalBox.prototype, 'ask').mockImplementation(function (asker, given) {
    const prompt = structuredClone(given);
    if (prompt.act?.project) blindSpots[what](prompt);
    return ask.call(this, asker, prompt);
  });
  onTestFinished(() => spy.mockRestore());
  let found = '';
  // Most first episodes have the near miss.
  for (let episode = 0; episode < 20 && !found.includes('no live rule'); episode++)
    found = (await playEpisode(`${seed}.${what}.${episode}`, 50, () => {}, IN_PROJECTS)).join();
  expect(found).toContain('allowed with no live rule for it');
});

afterAll(() => {
  if (process.env.NOD_TEST_APPROVALS) process.stdout.write(`${JSON.stringify(tally, null, 2)}\n`);
});
