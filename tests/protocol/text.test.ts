import { expect, test } from 'vitest';
import { clip, clipBytes, visible } from '../../server-push-relay/protocol/text.ts';

test.each([
  0x0, 0x1b, 0xd, 0x9b, 0xa0, 0xad, 0x200b, 0x202e, 0x2066, 0x2028, 0x3164, 0xfe0f, 0xfeff, 0xd800, 0xe0041,
])('code point %i is shown as a mark', (code) =>
  expect(visible(`a${String.fromCodePoint(code)}b`)).toMatch(/^a⟨U\+[0-9A-F]{4,5}⟩b$/),
);

test('ordinary text in any script is left alone', () => {
  const text = 'naïve 漢字 مرحبا 😀\n\tend';
  expect(visible(text)).toBe(text);
});

test('cuts never split a character', () => {
  expect([clipBytes('a😀b', 4), clipBytes('a😀b', 5)]).toEqual(['a', 'a😀']);
  expect([clip('😀😀😀', 3), clip('😀😀😀😀', 3)]).toEqual(['😀😀😀', '😀😀…']);
});
