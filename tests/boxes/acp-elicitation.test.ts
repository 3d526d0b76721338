import { expect, test } from 'vitest';
import { readElicitation } from '../../server-push-relay/boxes/acp/elicitation.ts';

const form = (properties, required = Object.keys(properties), message = 'Set up the shop') => ({
  ...{ mode: 'form', message },
  requestedSchema: { type: 'object', properties, required },
});

/** Each answer is the labels to tap, and then any words. */
function answer({ content, reply }, ...given: [string[], string?][]) {
  const answers = content.questions.map(({ id, options }, index) => ({
    questionId: id,
    optionIds: given[index][0].map((label) => options.find((option) => option.label === label).id),
    text: given[index][1],
  }));
  const { action, content: values } = reply({ decision: 'allow', answers });
  expect(action).toBe('accept');
  return values;
}

const fruit = [
  { const: 'Fig', title: 'Fig', description: 'Soft' },
  { const: 'Nut', title: 'Nut' },
];
const other = { type: 'string', title: 'Other' };

test('each kind of field is a question, and is answered in its own type', () => {
  const asked = readElicitation(
    form({
      size: { type: 'string', title: 'Size', enum: ['s', 'l'], enumNames: ['Small', 'Large'] },
      fruit: { type: 'array', items: { anyOf: fruit }, maxItems: 1 },
      open: { type: 'boolean', title: 'Open', description: 'On Sundays' },
      seats: { type: 'integer', title: 'Seats', minimum: 0, maximum: 9 },
    }),
  );
  expect(asked.content).toMatchObject({
    title: 'Set up the shop',
    questions: [
      { text: 'Size', multiple: false, freeText: false },
      { text: 'fruit\n(at most 1 of the options)', multiple: true, options: [{ description: 'Soft' }, {}] },
      { text: 'Open\nOn Sundays' },
      { text: 'Seats\n(a whole number, 0 to 9)', options: [], freeText: true },
    ],
  });
  expect(answer(asked, [['Large']], [['Nut']], [['No']], [[], '0'])).toEqual({
    size: 'l',
    fruit: ['Nut'],
    open: false,
    seats: 0,
  });
  expect(() => answer(asked, [['Large']], [['Fig', 'Nut']], [['No']], [[], '0'])).toThrow('at most 1');
  expect(asked.reply({ decision: 'deny' })).toEqual({ action: 'decline' });
  expect(() => asked.reply({ decision: 'allow' })).toThrow('“Size” needs an answer.');
});

test.each([
  [{ type: 'number' }, '2,5', 2.5],
  [{ type: 'number' }, '-0.125', -0.125],
  [{ type: 'string', format: 'date' }, '2031-02-28', '2031-02-28'],
  [{ type: 'string', maxLength: 2 }, '🙂🙂', '🙂🙂'],
])('%j takes %s', (field, text, value) => {
  expect(answer(readElicitation(form({ it: field })), [[], text])).toEqual({ it: value });
});

test.each([
  [{ type: 'number' }, '1,000', 'no thousands separator'],
  [{ type: 'number' }, 'ten', 'needs a number'],
  [{ type: 'integer' }, '1.5', 'a whole number'],
  [{ type: 'integer', maximum: 9 }, '10', 'at most 9'],
  [{ type: 'string', format: 'email' }, 'nobody', 'an email address'],
])('%j refuses %s', (field, text, why) => {
  expect(() => answer(readElicitation(form({ it: field })), [[], text])).toThrow(why);
});

test('an optional field can be left out', () => {
  const asked = readElicitation(form({ nickname: { type: 'string' } }, []));
  expect(answer(asked, [['Leave unanswered']])).toEqual({});
  expect(answer(asked, [[], 'Bo'])).toEqual({ nickname: 'Bo' });
});

test("Claude's own-answer fields are part of their questions", () => {
  const lone = readElicitation(
    form(
      { question_0: { type: 'string', title: 'Fruit', oneOf: fruit }, question_0_custom: other },
      [],
      'Which fruit?',
    ),
  );
  expect(lone.content.questions).toMatchObject([{ text: 'Which fruit?', freeText: true, options: [{}, {}] }]);
  expect(answer(lone, [[], 'Plum'])).toEqual({ question_0_custom: 'Plum' });
  expect(answer(lone, [['Fig'], 'Ripe'])).toEqual({ question_0: 'Fig', question_0_custom: 'Ripe' });

  const fields = [0, 1, 2, 3].flatMap((index) => [
    [
      `question_${index}`,
      { type: 'array', title: 'Fruit', description: `Day ${index}?`, items: { anyOf: fruit } },
    ],
    [`question_${index}_custom`, other],
  ]);
  const { questions } = readElicitation(form(Object.fromEntries(fields), [])).content;
  expect(questions.map(({ text }) => text)).toEqual(['Day 0?', 'Day 1?', 'Day 2?', 'Day 3?']);
});

test("Codex's note is part of its question, and words alone still fill the required choice", () => {
  const oneOf = [...fruit, { const: 'None of the above' }];
  const asked = readElicitation(
    form(
      {
        pick: { type: 'string', title: 'Which fruit?', description: 'Fruit', oneOf, _meta: { codex: {} } },
        pick_note: { ...other, _meta: { codex: { questionId: 'pick', role: 'user_note' } } },
      },
      ['pick'],
    ),
  );
  expect(asked.content).toMatchObject({
    title: 'Which fruit?',
    questions: [{ text: 'Which fruit?', freeText: true }],
  });
  expect(answer(asked, [['Fig']])).toEqual({ pick: 'Fig' });
  expect(answer(asked, [[], 'Plum'])).toEqual({ pick: 'None of the above', pick_note: 'Plum' });
});

test('a form with no fields is a yes or no', () => {
  const { content, reply } = readElicitation(form({}));
  expect(content.questions).toBeUndefined();
  expect(reply({ decision: 'allow' })).toEqual({ action: 'accept', content: {} });
});

const options = (length: number) => ({
  type: 'string',
  enum: Array.from({ length }, (_, index) => `${index}`),
});

test.each([
  ['a link', { mode: 'url', message: 'Sign in', url: 'https://example.test' }],
  ["Codex's secret", form({ a: { type: 'string', _meta: { codex: { isSecret: true } } } })],
  ['a password', form({ a: { type: 'string', format: 'password' } })],
  ['what is named as a secret', form({ a: { type: 'string', title: 'Your API key' } })],
  ['a pattern', form({ a: { type: 'string', pattern: '^a+$' } })],
  ['five fields', form(Object.fromEntries([...'abcde'].map((key) => [key, { type: 'boolean' }])))],
  ['51 options', form({ a: options(51) })],
  ['a list with no options', form({ a: { type: 'array', items: { type: 'string' } } })],
  ['an object', form({ a: { type: 'object' } })],
  ['junk', null],
])('%s is not asked', (_what, params) => expect(readElicitation(params)).toBeUndefined());

test('50 options are asked', () => {
  expect(readElicitation(form({ a: options(50) })).content.questions[0].options).toHaveLength(50);
});
