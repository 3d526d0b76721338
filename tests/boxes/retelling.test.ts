import { expect, test } from 'vitest';
import { retold, withoutRetelling } from '../../server-push-relay/boxes/retelling.ts';

const turn = (text, status = 'answered', kind = 'prompt') => ({ kind, text, status });
const toldOf = (prompt) => JSON.parse(/instructions: (\[.*\])\./.exec(prompt)[1]).map(({ user }) => user);

test('the first turn and the last 12 are told, or the goal in place of the first', () => {
  const texts = Array.from({ length: 14 }, (_, index) => `turn ${index}`);
  const turns = texts.map((text) => turn(text));
  expect(toldOf(retold('next', turns))).toEqual([texts[0], ...texts.slice(2)]);
  expect(toldOf(retold('next', turns, { goal: 'the goal' }))).toEqual(texts.slice(2));
});

test('what never reached the agent is not told as if it had', () => {
  const steering = ['read', 'queued', 'ended'].map((status) => turn(status, status, 'steer'));
  expect(toldOf(retold('next', [turn('goal'), turn('unsent', 'refused'), ...steering]))).toEqual([
    'goal',
    'read',
  ]);
});

test('the prompt comes back as it was typed', () => {
  expect(withoutRetelling(retold('one\n\ntwo', [turn('a\n\nb')], { goal: 'c\n\nd' }))).toBe('one\n\ntwo');
});
