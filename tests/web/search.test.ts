import { expect, test } from 'vitest';
import { matcher } from '../../web/screens/sessions/search.ts';

test('every word must be found, in any order, case or accent', () => {
  const texts = ['Fix the Café page', null, '/srv/shop (old)'];
  expect(matcher(' SHOP  cafe ')(texts)).toBe(true);
  expect(matcher('(old')(texts)).toBe(true);
  expect(matcher('')(texts)).toBe(true);
  expect(matcher('cafe blog')(texts)).toBe(false);
  expect(matcher('null')(texts)).toBe(false);
});
