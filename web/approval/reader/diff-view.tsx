import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { visible } from '#protocol/text.ts';
import { Icon } from '../../ui/icon.tsx';
import { diffRow, FileName, gutterOf, isFile, Totals } from './diff-parts.tsx';
import { inBlocks } from './lines.ts';
import type { Row, Section } from './parse-diff.ts';

/** Rows are made only near the screen. Until then it is plain text, which can be found and read aloud all the same. */
function Block({ rows, first }: { rows: Row[]; first: boolean }) {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(first);
  useLayoutEffect(() => {
    if (near || !element.current) return;
    const observer = new IntersectionObserver((seen) => setNear(seen.some((it) => it.isIntersecting)), {
      root: element.current.closest('.reader'),
      rootMargin: '300% 0px',
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [near]);
  return (
    <div ref={element} class="reader-block" style={{ '--lines': rows.length }}>
      {near ? rows.map(diffRow) : visible(rows.map(({ text }) => text).join('\n'))}
    </div>
  );
}

/** A file's name sticks to the top, so folding it from far down would leave the reader among other files. */
function keepInView({ currentTarget: file }: { currentTarget: HTMLDetailsElement }) {
  const frame = file.closest('.reader');
  if (file.open || !frame) return;
  frame.scrollTop += Math.min(0, file.getBoundingClientRect().top - frame.getBoundingClientRect().top);
}

function part(section: Section, place: number, folded: boolean) {
  const blocks = inBlocks(section.rows, ({ text }) => text.length).map((rows, index) => (
    <Block key={index} rows={rows} first={place + index === 0} />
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

/** Every line of a diff, in files that fold. */
export function DiffView({ sections, folded }: { sections: Section[]; folded: boolean }) {
  return useMemo(
    () => (
      <div class="diff" style={gutterOf(sections)}>
        <Totals sections={sections} />
        {sections.map((section, place) => part(section, place, folded))}
      </div>
    ),
    [sections, folded],
  );
}
