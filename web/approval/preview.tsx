import './preview.css';
import { visible, visibleLine } from '#protocol/text.ts';
import { inOrder, steady } from '../text/direction.ts';
import { drawn, Prose } from '../text/prose.tsx';

const tones: Record<string, string> = { '+': 'good', '-': 'bad' };

export function signed(line: string) {
  const sign = /^[-+$]/.exec(line)?.[0] ?? '';
  const marked = visibleLine(line.slice(sign.length));
  return (
    <span class="preview-line" data-tone={tones[sign]}>
      <b>{sign}</b>
      <span>{drawn(sign === '$' ? inOrder(marked) : steady(marked, 'ltr'))}</span>
    </span>
  );
}

export const plain = (text: string, words?: boolean) =>
  text && <span class="preview-text">{words ? <Prose text={text} /> : drawn(inOrder(visible(text)))}</span>;

interface Props {
  text: string;
  lines: string[];
  /** Whether `text` is a question in words. */
  words?: boolean;
  /** Whether it is of any length, and so scrolls in its own frame. */
  scrolls?: boolean;
}

/** Plain `text`, then the lines of a diff or command with their signs in a gutter. */
export function Preview({ text, lines, words, scrolls }: Props) {
  if (!text && !lines.length) return null;
  return (
    <pre class="preview" data-words={words} tabIndex={scrolls ? 0 : undefined}>
      {plain(text, words)}
      {lines.map(signed)}
    </pre>
  );
}
