import { afterAll, expect, test } from 'vitest';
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

afterAll(() => {
  if (process.env.NOD_TEST_APPROVALS) process.stdout.write(`${JSON.stringify(tally, null, 2)}\n`);
});
