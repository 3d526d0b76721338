import { prose } from '../../server-push-relay/protocol/text.ts';
import { directionOf, hasRtl } from './direction.ts';

/** Untrusted words, each line running its own way. The element around it keeps the line breaks. */
export function Prose({ text }: { text: string }) {
  const marked = prose(text);
  if (!hasRtl(marked)) return <>{marked}</>;
  // Neighbours that run the same way share an element, so a long text is not thousands of them.
  const runs: { dir: 'ltr' | 'rtl'; text: string }[] = [];
  for (const line of marked.split(/(?<=\n)/)) {
    const last = runs.at(-1);
    const dir = directionOf(line) ?? last?.dir ?? 'ltr';
    if (dir === last?.dir) last.text += line;
    else runs.push({ dir, text: line });
  }
  return (
    <>
      {runs.map((run, index) => (
        <span key={index} class="lines" dir={run.dir}>
          {run.text}
        </span>
      ))}
    </>
  );
}
