import type { ComponentChild } from 'preact';
import { prose } from '#protocol/text.ts';
import { type Direction, directionOf, hasRtl, LRM, steady } from './direction.ts';

const MOST_ELEMENTS = 2000;

/** Text whose left-to-right marks are drawn by the style sheet, so that they are not copied along with it. */
export function drawn(text: string): ComponentChild {
  const parts = text.split(LRM);
  if (parts.length === 1 || parts.length > MOST_ELEMENTS) return text;
  return parts.map((part, index) => [index > 0 && <span key={index} class="lrm" />, part]);
}

/** Untrusted words, each line running its own way. The element around it keeps the line breaks. */
export function Prose({ text }: { text: string }) {
  const marked = prose(text);
  if (!hasRtl(marked)) return <>{marked}</>;
  // Neighbours that run the same way share an element, so a long text is not thousands of them.
  const runs: { dir: Direction; text: string }[] = [];
  for (const line of marked.split(/(?<=\n)/)) {
    const last = runs.at(-1);
    const dir = directionOf(line) ?? last?.dir ?? 'ltr';
    if (dir === last?.dir) last.text += line;
    else runs.push({ dir, text: line });
  }
  return (
    <>
      {runs.map(({ dir, text }, index) => (
        <span key={index} class="lines" dir={dir}>
          {drawn(steady(text, dir))}
        </span>
      ))}
    </>
  );
}
