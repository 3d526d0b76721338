import './code.css';
import type { ComponentChild } from 'preact';
import { drawn } from '../text/prose.tsx';
import { coloursOf } from './colours.ts';
import { changedWords, likeness, wordsIn } from './words.ts';

/** What comes after stays plain, so that no text takes long. */
const TEXT_CHARS = 8000;
const LINE_CHARS = 1000;
const PAIRED_LINES = 100;
/** How many added lines are tried for each removed one, and how alike the two must be. */
const REACH = 8;
const ALIKE = 0.45;

function spans(text: string, language: string, changed: boolean[] = []): ComponentChild[] {
  const colours = coloursOf(text, language);
  const runs: { text: string; colour?: string; changed?: boolean }[] = [];
  let at = 0;
  for (const word of wordsIn(text)) {
    const last = runs.at(-1);
    const colour = word.startsWith('⟨U+') ? 'mark' : colours[at];
    const isChanged = changed[at] || undefined;
    if (last && last.colour === colour && last.changed === isChanged) last.text += word;
    else runs.push({ text: word, colour, changed: isChanged });
    at += word.length;
  }
  return runs.map(({ text, colour, changed }, index) =>
    colour || changed ? (
      <span key={index} data-code={colour} data-changed={changed}>
        {drawn(text)}
      </span>
    ) : (
      drawn(text)
    ),
  );
}

export function code(text: string, language: string): ComponentChild {
  const end = text.length > TEXT_CHARS ? text.lastIndexOf('\n', TEXT_CHARS) + 1 : text.length;
  return [spans(text.slice(0, end), language), drawn(text.slice(end))];
}

/** A diff's line is coloured alone, since its hunk may begin inside a string or a comment. */
export function line(text: string, file: string, changed?: boolean[]): ComponentChild {
  if (text.length > LINE_CHARS) return drawn(text);
  const continuesComment = /^\s*\*(?:[ /]|$)/.test(text);
  return spans(text, continuesComment ? '' : file, changed);
}

/** The changed words of each removed line and of the added line that took its place, by their places in a change. */
export function compare(removed: string[], added: string[]) {
  const split = (lines: string[]) =>
    lines.slice(0, PAIRED_LINES).map((text) => (text.length > LINE_CHARS ? undefined : wordsIn(text)));
  const candidates = split(added);
  const found = { removed: [] as boolean[][], added: [] as boolean[][] };
  let next = 0;
  for (const [index, before] of split(removed).entries()) {
    if (!before) continue;
    const scores = candidates.slice(next, next + REACH).map((after) => (after ? likeness(before, after) : 0));
    const best = Math.max(...scores);
    const at = next + scores.indexOf(best);
    const words = best >= ALIKE && changedWords(before, candidates[at] ?? []);
    if (!words) continue;
    found.removed[index] = words.removed;
    found.added[at] = words.added;
    next = at + 1;
  }
  return found;
}
