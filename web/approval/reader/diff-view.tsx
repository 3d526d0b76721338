import { type ComponentChildren, Fragment } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { visible } from '#protocol/text.ts';
import { Icon } from '../../ui/icon.tsx';
import { FileName, gutterOf, isFile, Totals } from './diff-parts.tsx';
import { DiffRow } from './diff-row.tsx';
import { inBlocks } from './lines.ts';
import type { Row, Section } from './parse-diff.ts';

/** Outside of one, it is the page that scrolls. */
const SCROLLER = '.reader[tabindex]';

/** Makes a diff's numbered lines tappable. Keep it the same object: `under` may read signals to stay current. */
export interface LineActions {
  /** A screen reader's name for the tap. */
  label: (row: Row, file: Section) => string;
  onTap: (row: Row, file: Section) => void;
  under: (row: Row, file: Section) => ComponentChildren;
}

interface BlockProps {
  rows: Row[];
  file: Section;
  first: boolean;
  actions?: LineActions;
}

/** Rows are made only near the screen. Until then it is plain text, which can be found and read aloud all the same. */
function Block({ rows, file, first, actions }: BlockProps) {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(first);
  useLayoutEffect(() => {
    if (near || !element.current) return;
    const observer = new IntersectionObserver((seen) => setNear(seen.some((it) => it.isIntersecting)), {
      root: element.current.closest(SCROLLER),
      rootMargin: '300% 0px',
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [near]);

  function line(row: Row, index: number) {
    const own = (row.before ?? row.after) ? actions : undefined;
    const under = own?.under(row, file);
    return (
      <Fragment key={index}>
        <DiffRow row={row} tap={own && { label: own.label(row, file), run: () => own.onTap(row, file) }} />
        {under && <div class="diff-under">{under}</div>}
      </Fragment>
    );
  }
  return (
    <div ref={element} class="reader-block" style={{ '--lines': rows.length }}>
      {near ? rows.map(line) : visible(rows.map(({ text }) => text).join('\n'))}
    </div>
  );
}

/** A file's name sticks to the top, so folding it from far down would leave the reader among other files. */
function keepInView({ currentTarget: file }: { currentTarget: HTMLDetailsElement }) {
  if (file.open) return;
  const frame = file.closest(SCROLLER);
  const above = file.getBoundingClientRect().top - (frame?.getBoundingClientRect().top ?? 0);
  (frame ?? window).scrollBy(0, Math.min(0, above));
}

function part(section: Section, place: number, folded: boolean, actions?: LineActions) {
  const blocks = inBlocks(section.rows, ({ text }) => text.length).map((rows, index) => (
    <Block key={index} rows={rows} file={section} first={place + index === 0} actions={actions} />
  ));
  if (!isFile(section)) return <div class="diff-between">{blocks}</div>;
  return (
    <details open={!folded} onToggle={keepInView}>
      <summary class="diff-head">
        <Icon name="down" size={16} />
        <FileName file={section} />
      </summary>
      {blocks}
    </details>
  );
}

interface Props {
  sections: Section[];
  folded: boolean;
  actions?: LineActions;
}

/** Every line of a diff, in files that fold. */
export function DiffView({ sections, folded, actions }: Props) {
  return useMemo(
    () => (
      <div class="diff" style={gutterOf(sections)}>
        <Totals sections={sections} />
        {sections.map((section, place) => part(section, place, folded, actions))}
      </div>
    ),
    [sections, folded, actions],
  );
}
