import type { Session } from '#protocol/session.ts';
import { boxCan } from '../state/lookups.ts';
import { exactLabel, label } from '../text/words.ts';
import { icons } from '../ui/more-icons.ts';
import { Notice } from '../ui/notice.tsx';

/** Why this page has so little to press. */
export function InTerminal({ session: { boxId, host, state } }: { session: Session }) {
  const where = `in a terminal${host ? ` on ${exactLabel(host, 60)}` : ''}.`;
  return (
    <Notice tone="neutral" icon="terminal">
      {state === 'ended'
        ? `It ran ${where}`
        : `It runs ${where} Its requests and each turn’s last message come here.`}
      {state !== 'ended' && !boxCan(boxId, 'prompt') && ' Type new prompts there.'}
    </Notice>
  );
}

export function Stuck({ text }: { text: string }) {
  return (
    <Notice tone="warn" icon={icons.keyboard} title="Go to the terminal">
      It waits for something that Nod cannot answer. {label(text, 400)}
    </Notice>
  );
}
