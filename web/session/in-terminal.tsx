import type { Session } from '#protocol/session.ts';
import { label } from '../text/words.ts';
import { icons } from '../ui/more-icons.ts';
import { Notice } from '../ui/notice.tsx';

/** What of a session stays in its terminal. */
export function InTerminal({ session: { stuck } }: { session: Session }) {
  if (!stuck) return null;
  return (
    <Notice tone="warn" icon={icons.keyboard} title="Go to the terminal">
      It waits for something that Nod cannot answer. {label(stuck, 400)}
    </Notice>
  );
}
