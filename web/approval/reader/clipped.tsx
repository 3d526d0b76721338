import type { ComponentChildren } from 'preact';
import type { Approval } from '#protocol/approval.ts';
import { isProse } from '#protocol/text.ts';
import { plain, previewLine, signed } from '../preview.tsx';
import { type Ends, shortenedOf } from './ends.ts';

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

/** An approval's own words with a gap in them, or null if they need none. */
export function clipped(approval: Approval) {
  const { text, preview } = shortenedOf(approval);
  const words = isProse(approval);
  if (!text.gap && !preview.gap) return null;
  // A command's later lines may start with a sign of their own.
  const drawPreview = (lines: string[]) =>
    approval.preview[0]?.[0] === '$'
      ? lines.length > 0 &&
        (lines === preview.start ? signed(lines.join('\n')) : previewLine('', lines.join('\n'), 'sh'))
      : lines.map((line) => signed(line, approval.subject));
  return (
    <pre class="preview" data-words={words}>
      {around(text, (lines) => plain(lines.join('\n'), words))}
      {around(preview, drawPreview)}
    </pre>
  );
}
