import { expect, test } from 'vitest';
import type { Approval } from '#protocol/approval.ts';
import { stageOf } from '../../web/approval/stage.ts';

const approval = (status: string, fields = {}) =>
  ({ status, verdict: 'allow', answeredBy: 'Pixel', reason: null, ...fields }) as Approval;

test('each state that a person must tell apart has its own colour or icon', () => {
  const stages = [
    stageOf(approval('pending')),
    stageOf(approval('pending'), { unsent: { decision: 'allow', state: 'queued' } }),
    ...[{}, { withdrawal: {} }].map((more) =>
      stageOf(approval('pending'), {
        unsent: { decision: 'allow', state: 'queued', mayHaveArrived: true, ...more },
      }),
    ),
    stageOf(approval('approved'), { setback: { text: 'Another device answered first.' } }),
    ...['sending', 'approved', 'denied', 'expired', 'withdrawn', 'notice'].map((status) =>
      stageOf(approval(status)),
    ),
  ];
  expect(new Set(stages.map(({ tone, icon }) => `${tone} ${icon}`)).size).toBe(stages.length);
});

test('the relay’s outcome outranks an answer still queued here', () => {
  const stage = stageOf(approval('denied'), { unsent: { decision: 'allow', state: 'queued' } });
  expect(stage.headline).toBe('Denied by Pixel');
});

test.each(['escalated', 'constructor'])('the unknown status %s is shown as it came', (status) => {
  expect(stageOf(approval(status))).toMatchObject({ name: 'settled', headline: `Status: ${status}` });
});

test('hidden characters in a device’s name are shown', () => {
  expect(stageOf(approval('approved', { answeredBy: 'a\u202eb' })).headline).toBe('Approved by a⟨U+202E⟩b');
});

test('a notice says that it needs no answer', () => {
  expect(stageOf(approval('notice', { verdict: null, answeredBy: null }))).toMatchObject({
    name: 'settled',
    headline: 'Notice',
    explanation: 'It needs no answer.',
  });
});

test('an answer to a question is not called an approval', () => {
  const unsent = { decision: 'allow', answers: [{ questionId: 'q', optionIds: ['eu'] }] };
  const headline = (state) => stageOf(approval('pending'), { unsent: { ...unsent, state } }).headline;
  expect(['queued', 'sending'].map(headline)).toEqual(['Answer queued', 'Sending your answer…']);
});

test.each([
  [{ text: 'In any words at all.', isLoss: true }, 'lost'],
  [{ text: 'Your denial did not count.' }, 'setback'],
])('an answer is called lost by its setback’s field, and not by its words: %o', (setback, name) => {
  expect(stageOf(approval('approved'), { setback })).toMatchObject({ name, explanation: setback.text });
});

test.each([
  ['approver', 'ops', 'allowed'],
  ['approver', 'security', 'waiting'],
  ['owner', 'lead', 'others'],
  ['owner', null, 'others'],
  ['viewer', 'ops', 'others'],
  ['viewer', 'security', 'others'],
])('once ops has allowed what needs security too, the %s of %s is at “%s”', (role, person, name) => {
  const counted = { approvers: ['ops', 'security'], approvalsNeeded: 2, allowedBy: [{ person: 'ops' }] };
  expect(stageOf(approval('pending', counted), { device: { role, person } }).name).toBe(name);
  expect(stageOf(approval('pending'), { device: { role, person } }).name).toBe('waiting');
});
