import { visible } from '#protocol/text.ts';
import { steady } from '../../text/direction.ts';
import { drawn } from '../../text/prose.tsx';
import type { Row } from './parse-diff.ts';

const tones: Partial<Record<Row['kind'], string>> = { added: 'good', removed: 'bad', hunk: 'info' };

interface Props {
  row: Row;
  /** What a tap on the line does, and its name for a screen reader. */
  tap?: { label: string; run: () => void };
}

/** The style sheet draws the numbers, so that they are not copied with the lines. */
export function DiffRow({ row: { kind, text, before, after }, tap }: Props) {
  const signed = kind === 'added' || kind === 'removed' || (kind === 'same' && text[0] === ' ');
  // Selecting a line's words ends in a click too.
  const onClick = ({ target }: Event) =>
    (target instanceof HTMLButtonElement || getSelection()?.isCollapsed !== false) && tap?.run();
  return (
    <div
      class="diff-row"
      data-kind={kind}
      data-tone={tones[kind]}
      data-before={before}
      data-after={after}
      {...(tap && { onClick })}
    >
      {tap && <button type="button" aria-label={tap.label} />}
      <b>{signed && text[0]}</b>
      <span>{drawn(steady(visible(signed ? text.slice(1) : text), 'ltr'))}</span>
    </div>
  );
}
