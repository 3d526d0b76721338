import { expect, test } from 'vitest';
import { fold } from '../../web/session/transcript/fold.ts';

/** Entries are written `type id parentId`, and rows come back as `id+resultId`. */
function folded(...lines: string[]) {
  const entries = lines.map((line, seq) => {
    const [type, id, parentId = null] = line.split(' ');
    return { seq, type, id, parentId, at: null, text: '', truncated: false };
  });
  return fold(entries).map(({ entry, result }) => (result ? `${entry.id}+${result.id}` : entry.id));
}

test('a result joins its own call, whatever came between', () => {
  expect(folded('call a', 'call b', 'wait w a', 'result y b', 'result x a')).toEqual(['a+x', 'b+y', 'w']);
});

test('no result is lost for want of a call', () => {
  expect(folded('user u', 'result x u', 'result y', 'call a', 'result z a', 'result again a')).toEqual([
    'u',
    'x',
    'y',
    'a+z',
    'again',
  ]);
});

test('a type from a newer relay is left out', () => {
  expect(folded('user u', 'hologram h', 'constructor c', 'error e')).toEqual(['u', 'e']);
});
