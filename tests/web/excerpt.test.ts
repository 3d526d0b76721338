import { expect, test } from 'vitest';
import { excerptOf, LINE_CHARS, MAX_LINES, PAYEE_CHARS, TITLE_CHARS } from '../../web/approval/excerpt.ts';

const excerpt = (fields: object) =>
  excerptOf({
    title: 'Deploy?',
    subject: null,
    detail: 'Deploy?',
    preview: [],
    risks: [],
    tool: null,
    detailTruncated: false,
    ...fields,
  });

test('a question that fits the title is said once', () => {
  expect(excerpt({ subject: 'Deploy?' })).toMatchObject({ text: '', shortened: false, hasMore: false });
});

test('the subject is shown beside a preview that does not hold it', () => {
  expect(excerpt({ subject: 'rm -rf /', preview: ['$ ls'] }).text).toBe('rm -rf /');
  expect(excerpt({ subject: 'ls', preview: ['$ ls'] }).text).toBe('');
});

test('detail that the card does not show is offered', () => {
  expect(excerpt({ subject: 'ls', detail: 'ls, then more' })).toMatchObject({
    shortened: false,
    hasMore: true,
  });
});

const spend = { cents: 300, payee: 'Inkwell', purpose: 'toner', why: [] };

test('a spend leaves out of its subject only the words that lead its card', () => {
  const textOf = (subject: string) => excerpt({ title: 'Spend $3.00 to Inkwell', spend, subject }).text;
  expect(textOf('$3.00 to Inkwell for toner: order')).toBe('order');
  expect(textOf('$30.00 to Inkwell for toner: order')).toBe('$30.00 to Inkwell for toner: order');
  expect(textOf('Inkwell')).toBe('Inkwell');
});

test.each([
  ['title', TITLE_CHARS, (size: number) => ({ title: 'x'.repeat(size) })],
  ['payee', PAYEE_CHARS, (size: number) => ({ spend: { ...spend, payee: 'x'.repeat(size) } })],
  ['purpose', LINE_CHARS, (size: number) => ({ spend: { ...spend, purpose: 'x'.repeat(size) } })],
  ['line', LINE_CHARS, (size: number) => ({ detail: 'x'.repeat(size) })],
  ['text', MAX_LINES, (size: number) => ({ detail: Array(size).fill('x').join('\n') })],
  ['preview', MAX_LINES, (size: number) => ({ preview: Array(size).fill('+x') })],
])('a %s at its limit is whole, and one past it is marked as shortened', (_, limit, sized) => {
  expect(excerpt(sized(limit)).shortened).toBe(false);
  expect(excerpt(sized(limit + 1))).toMatchObject({ shortened: true, hasMore: true });
});
