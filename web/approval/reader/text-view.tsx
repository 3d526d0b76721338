import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { visibleCode } from '#protocol/text.ts';
import { inOrder } from '../../text/direction.ts';
import { drawn, laidOut } from '../../text/prose.tsx';
import { inBlocks, inPieces, marked } from './lines.ts';

/** The frame of a body. The whole of one scrolls inside it, so the card's buttons stay just below. */
export function Frame({ whole, children }: { whole?: boolean; children: ComponentChildren }) {
  const scrolling = whole && { role: 'group', 'aria-label': 'The whole text', tabIndex: 0 };
  return (
    <div class="preview reader" {...(scrolling as object)}>
      {children}
    </div>
  );
}

function draw(lines: string[], isDiff?: boolean) {
  // The last line break keeps an empty last line from vanishing.
  const text = `${lines.map(isDiff ? visibleCode : marked).join('\n')}\n`;
  return isDiff ? drawn(inOrder(text)) : laidOut(text);
}

export const plainLines = (lines: string[], isDiff?: boolean) =>
  lines.length > 0 && <div class="preview-text">{draw(lines, isDiff)}</div>;

/** A text of any length. The browser lays out only the blocks that are near the screen. */
export function WholeText({ lines, isDiff }: { lines: string[]; isDiff: boolean }) {
  return useMemo(
    () => (
      <div class="preview-text">
        {inBlocks(lines.flatMap(inPieces), (line) => line.length).map((block, index) => (
          <div key={index} class="reader-block" style={{ '--lines': block.length }}>
            {draw(block, isDiff)}
          </div>
        ))}
      </div>
    ),
    [lines, isDiff],
  );
}
