import fc from 'fast-check';
import { expect, test } from 'vitest';
import { visible } from '../../server-push-relay/protocol/text.ts';
import { formatMarkdown } from '../../web/session/markdown/format.tsx';

/** The text a reader sees, and every element around it. */
function read(markdown: string) {
  const elements = [];
  const textOf = (node): string => {
    if (Array.isArray(node)) return node.map(textOf).join('');
    if (typeof node !== 'object' || node === null) return node || '';
    const element = { tag: node.type, ...node.props };
    elements.push(element);
    element.text = textOf(node.props.children);
    return element.text;
  };
  const text = textOf(formatMarkdown(markdown));
  return { text, tags: elements.map(({ tag }) => tag), links: elements.filter(({ tag }) => tag === 'a') };
}

test('formats emphasis, lists, code and tables', () => {
  const { tags } = read('**a** `b`\n\n1. c\n\n```js\nd\n```\n\n| e |\n|---|\n| f |');
  expect(tags).toEqual(expect.arrayContaining(['strong', 'code', 'ol', 'li', 'pre', 'th', 'td']));
});

test.each([
  '<script>alert(1)</script>',
  'a <img src=x onerror=alert(1)> b',
  '<!-- unseen -->',
  '[a]: b "unseen"',
])('%s shows as it was typed', (source) => expect(read(source)).toMatchObject({ text: source, tags: ['p'] }));

test('an image is its alt text and its address', () => {
  expect(read('![cat](https://example.com/c.png)')).toMatchObject({
    text: '[Image: cat] (https://example.com/c.png)',
    tags: ['p'],
  });
});

test('only the real address of a link can be tapped, with a look-alike host spelled out', () => {
  const { text, links } = read('[https://apple.example](https://\u0430pple.example/?a=1&amp;b=2)');
  const href = 'https://xn--pple-43d.example/?a=1&b=2';
  expect(text).toBe(`https://apple.example (${href})`);
  expect(links).toMatchObject([{ href, text: href, rel: 'noopener noreferrer' }]);
});

test.each([
  '[a](javascript:alert(1))',
  '[a](&#106;avascript:alert(1))',
  '<javascript:alert(1)>',
  '[a](data:text/html,b)',
  '[a](//example.com)',
  '[a](#/settings)',
  '[a](https://bank.example@evil.example)',
  'a@example.com',
])('%s is not a link', (source) => expect(read(source).links).toEqual([]));

test.each([
  ['a\u202eb', 'a⟨U+202E⟩b'],
  ['a&#x202e;b&#8203;', 'a⟨U+202E⟩b⟨U+200B⟩'],
  ['# a\ufeff', 'a⟨U+FEFF⟩'],
  ['a\rb', 'a⟨U+000D⟩b'],
  ['![&#x202e;](a)', '[Image: ⟨U+202E⟩] (a)'],
  ['&lt;b&gt; &#38;#x202e; &#9999999;', '<b> &#x202e; &#9999999;'],
  ['`&lt;`', '&lt;'],
])('%j reads %j', (source, text) => expect(read(source).text).toBe(text));

test.each([
  ['nested quotes', `${'> '.repeat(5000)}a`],
  ['nested lists', `${'- '.repeat(5000)}a`],
  ['unclosed emphasis', '*a '.repeat(10_000)],
  ['unclosed links', '[a]( '.repeat(10_000)],
  ['an endless list item', `1. ${'a\n'.repeat(10_000)}`],
  ['a padded table', `${'| a '.repeat(300)}\n${'| - '.repeat(300)}\n${'a\n'.repeat(300)}`],
  ['a very long text', 'word '.repeat(20_000)],
])('%s is left plain', (_, source) => expect(formatMarkdown(source)).toBeNull());

test('a long ordinary answer is still formatted', () => {
  const section =
    '## Step\n\nChanged **two** files (see `src/a_b.ts`), and ran the tests.\n\n- one\n  - two\n\n';
  expect(formatMarkdown(section.repeat(100))).not.toBeNull();
});

test('no mix of syntax yields a hidden character, an image or a disguised link', () => {
  const syntax =
    '[ ]( ) ![ < > * ` ``` | \\ " https://a.example javascript: &#x202e; &#0; &nbsp; \u200b \n a';
  const pieces = fc.array(fc.constantFrom(' ', ...syntax.split(' ')), { size: 'medium' });
  fc.assert(
    fc.property(pieces, (parts) => {
      const { text, tags, links } = read(parts.join(''));
      expect(visible(text)).toBe(text);
      expect(tags).not.toContain('img');
      for (const link of links) expect([link.text, link.href.slice(0, 4)]).toEqual([link.href, 'http']);
    }),
    { numRuns: 1000 },
  );
});
