import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { isFile } from '../approval/reader/diff-parts.tsx';
import { DiffView, type LineActions } from '../approval/reader/diff-view.tsx';
import { parseDiff, type Section } from '../approval/reader/parse-diff.ts';

interface Props {
  /** As git prints it. */
  diff: string;
  actions?: LineActions;
  /** The file to bring into view. A new object does so again. */
  sought?: { path: string };
}

/** A diff that is parsed and drawn a few files at a time, so that a tap never waits for all of them. */
export function LongDiff({ diff, actions, sought }: Props) {
  const batches = useMemo(() => inBatches(diff), [diff]);
  const [drawn, setDrawn] = useState<{ text: string; sections: Section[] }[]>([]);
  // A newer reading replaces what is drawn batch by batch, so the reader keeps their place.
  const due = batches.findIndex((text, index) => text !== drawn[index]?.text);
  useEffect(() => {
    const text = batches[due];
    if (text) setDrawn(Object.assign([...drawn], { [due]: { text, sections: parseDiff(text) ?? [] } }));
  }, [batches, drawn]);
  const shown = drawn.slice(0, batches.length);

  const element = useRef<HTMLDivElement>(null);
  const files = shown.flatMap(({ sections }) => sections.filter(isFile));
  const soughtAt = files.findIndex(({ name }) => name === sought?.path);
  useLayoutEffect(() => {
    const file = element.current?.querySelectorAll('details')[soughtAt];
    if (!file) return;
    file.open = true;
    file.scrollIntoView();
    file.querySelector('summary')?.focus({ preventScroll: true });
  }, [sought, soughtAt < 0]);

  return (
    <div ref={element} class="long-diff" aria-busy={due >= 0}>
      {shown.map(({ sections }, index) => (
        <DiffView key={index} sections={sections} folded={false} actions={actions} />
      ))}
    </div>
  );
}

const BATCH_FILES = 8;
const BATCH_CHARS = 24_000;

/** Runs of whole files. No line of a file's own can begin as its heading does, since each has a sign in front. */
function inBatches(diff: string) {
  const batches: string[] = [];
  let files = 0;
  for (const file of diff.split(/(?<=\n)(?=diff --git )/).filter(Boolean)) {
    const last = batches.at(-1);
    const fits = last && files < BATCH_FILES && last.length + file.length <= BATCH_CHARS;
    files = fits ? files + 1 : 1;
    batches.push(fits ? batches.pop() + file : file);
  }
  return batches;
}
