import './preview.css';
import type { ComponentChildren } from 'preact';
import { visible, visibleLine } from '../../server-push-relay/protocol/text.ts';
import { inOrder, steady } from '../text/direction.ts';
import { drawn, Prose } from '../text/prose.tsx';
import type { Ends } from './ends.ts';

const tones: Record<string, string> = { '+': 'good', '-': 'bad' };

export const Gap = ({ children }: { children?: string }) =>
  children ? <span class="gap">{children} not shown</span> : null;

/** The start and the end of a text, each drawn by `draw`, around what is left out. */
export const around = ({ start, gap, end = [] }: Ends, draw: (lines: string[]) => ComponentChildren) => (
  <>
    {draw(start)}
    <Gap>{gap}</Gap>
    {draw(end)}
  </>
);

function signed(line: string) {
  const sign = /^[-+$]/.exec(line)?.[0] ?? '';
  const marked = visibleLine(line.slice(sign.length));
  return (
    <span class="preview-line" data-tone={tones[sign]}>
      <b>{sign}</b>
      <span>{drawn(sign === '$' ? inOrder(marked) : steady(marked, 'ltr'))}</span>
    </span>
  );
}

interface Props {
  text: string | Ends;
  lines: string[] | Ends;
  /** Whether `text` is a question in words. */
  words?: boolean;
  /** Whether it is of any length, and so scrolls in its own frame. */
  whole?: boolean;
}

/** Plain `text`, then the lines of a diff or command with their signs in a gutter. */
export function Preview({ text, lines, words, whole }: Props) {
  const said = typeof text === 'string' ? { start: [text] } : text;
  const listed = Array.isArray(lines) ? { start: lines } : lines;
  if (!said.gap && !said.start.join('\n') && !listed.start.length) return null;
  const plain = (part: string) =>
    part && <span class="preview-text">{words ? <Prose text={part} /> : drawn(inOrder(visible(part)))}</span>;
  return (
    <pre class="preview" data-words={words} tabIndex={whole ? 0 : undefined}>
      {around(said, (part) => plain(part.join('\n')))}
      {around(listed, (part) => part.map(signed))}
    </pre>
  );
}
