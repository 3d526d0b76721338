import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { inOrder } from '../../text/direction.ts';
import { drawn } from '../../text/prose.tsx';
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

// The last line break keeps an empty last line from vanishing.
const exactly = (lines: string[]) => drawn(inOrder(marked(`${lines.join('\n')}\n`)));

export const plainLines = (lines: string[]) =>
  lines.length > 0 && <div class="preview-text">{exactly(lines)}</div>;

/** A text of any length. The browser lays out only the blocks that are near the screen. */
export function WholeText({ lines }: { lines: string[] }) {
  return useMemo(
    () => (
      <div class="preview-text">
        {inBlocks(lines.flatMap(inPieces), (line) => line.length).map((block, index) => (
          <div key={index} class="reader-block" style={{ '--lines': block.length }}>
            {exactly(block)}
          </div>
        ))}
      </div>
    ),
    [lines],
  );
}
