import type { ComponentChildren } from 'preact';
import type { Approval } from '#protocol/approval.ts';
import { isProse } from '#protocol/text.ts';
import { plain, signed } from '../preview.tsx';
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

/** An approval's own words with a gap in them, or nothing if they need none. */
export function clipped(approval: Approval) {
  const { text, preview } = shortenedOf(approval);
  const words = isProse(approval);
  if (!text.gap && !preview.gap) return undefined;
  return (
    <pre class="preview" data-words={words}>
      {around(text, (lines) => plain(lines.join('\n'), words))}
      {around(preview, (lines) => lines.map(signed))}
    </pre>
  );
}
