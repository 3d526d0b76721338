import { expect, test } from 'vitest';
import { MINUTE, startRig } from '../support/rig.ts';
import { wiredNtfy } from '../support/wired-ntfy.ts';

const ofType = ({ received }, type) => received.filter(({ data }) => data.type === type);
const questionsOf = (phone) => ofType(phone, 'ask').map(({ body }) => body.split('\n')[0]);
const numbered = (from, to) => Array.from({ length: to - from + 1 }, (_, n) => `Question ${from + n}?`);
const askAll = (rig, questions) => questions.map((question) => rig.relay.desk.apiFor().ask({ question }));

test.each([5, 20, 60])('after %i abandoned asks a new one gets its own buttons at once', async (count) => {
  const rig = await startRig();
  const phone = rig.subscriber();
  askAll(rig, numbered(1, count));
  await rig.advance(MINUTE);
  askAll(rig, ['Deploy?']);
  await rig.advance();
  expect(questionsOf(phone).at(-1)).toBe('Deploy?');
  expect(
    ofType(phone, 'ask')
      .at(-1)
      .data.actions.map(({ title }) => title),
  ).toEqual(['Approve', 'Deny']);
});

test('a device that subscribes to a backlog gets the newest twenty and one quiet summary', async () => {
  const rig = await startRig();
  askAll(rig, numbered(1, 60));
  const phone = rig.subscriber();
  await rig.advance(10 * MINUTE);
  expect(questionsOf(phone)).toEqual(numbered(41, 60).reverse());
  expect(ofType(phone, 'summary')).toMatchObject([{ silent: true }]);
});

test("a flood of 300 is paced, and another box's approval goes ahead of it", async () => {
  const rig = await startRig();
  const phone = rig.subscriber();
  for (const [index, question] of numbered(1, 300).entries()) {
    askAll(rig, [question]);
    if (index === 100) rig.tole.ask({});
    await rig.advance(100);
  }
  expect(questionsOf(phone)).toHaveLength(26);
  expect(questionsOf(phone).indexOf('notes.txt')).toBe(22);
  await rig.advance(5 * MINUTE);
  expect(questionsOf(phone)).toEqual(expect.arrayContaining(numbered(282, 300)));
  expect(phone.attempts).toBeLessThan(50);
});

test('asks that a person keeps answering are never paced', async () => {
  const rig = await startRig();
  const phone = rig.subscriber();
  for (const question of numbered(1, 40)) {
    askAll(rig, [question]);
    await rig.advance(100);
    expect(questionsOf(phone).at(-1)).toBe(question);
    const { id, digest } = rig.state().approvals.find(({ status }) => status === 'pending');
    await phone.api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest });
  }
});

test('a worker is owed only the newest twenty outcomes', async () => {
  const rig = await startRig();
  const phone = rig.subscriber();
  const asked = [];
  for (const question of numbered(1, 30)) {
    asked.push(...askAll(rig, [question]));
    await rig.advance(5_000);
  }
  for (const question of asked) rig.relay.desk.apiFor().withdraw(question);
  await rig.advance(MINUTE);
  const idsOf = (type) => ofType(phone, type).map(({ tag }) => tag);
  expect(idsOf('outcome')).toEqual(idsOf('ask').slice(10));
});

test('an older one gets its own when there is room, and only then is an ntfy channel told it has caught up', async () => {
  const rig = await startRig();
  const questions = askAll(rig, numbered(1, 21));
  const { messages } = await wiredNtfy(rig);
  await rig.advance();
  rig.relay.desk.apiFor().withdraw(questions[20]);
  await rig.advance(10_000);
  expect(messages.slice(20).map(({ title, message }) => `${title}: ${message}`)).toEqual([
    expect.stringMatching(/^More approvals are waiting/),
    expect.stringMatching(/^Withdrawn.*Question 21\?/),
    expect.stringMatching(/asks: Question 1\?/),
    expect.stringMatching(/^Caught up/),
  ]);
});
