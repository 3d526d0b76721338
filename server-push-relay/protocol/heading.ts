import type { ApprovalContent } from './approval.ts';
import { clip } from './clip.ts';

/** The title for a place that shows the subject under it, which then need not name the command or tool again. */
export function headingOf({ title, subject, tool }: Pick<ApprovalContent, 'title' | 'subject' | 'tool'>) {
  if (subject === null || tool === null) return title;
  // A command follows its folder and settings.
  const command = /^\$ (.*)/ms.exec(subject)?.[1] ?? subject;
  const without = (verb: string, named: string, instead: string) =>
    title.endsWith(verb + named) && title.slice(0, -named.length) + instead;
  return (
    without('Run ', clip(subject, 80), 'a command') ||
    without('Run ', clip(command, 80), 'a command') ||
    (subject.split('\n', 2).includes(tool) && without('Use ', tool, 'a tool')) ||
    title
  );
}

/** A folder's own name, which is what its project is called. */
export const projectOf = (folder: string) => folder.split(/[\\/]/).findLast(Boolean) ?? folder;
