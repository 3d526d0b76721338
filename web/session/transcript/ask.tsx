import type { TranscriptEntry } from '#protocol/transcript.ts';
import { approvalHref, historyHref } from '../../shell/route.ts';
import { exactLabel, label, lookUp } from '../../text/words.ts';
import { Icon } from '../../ui/icon.tsx';
import type { Look } from '../../ui/look.ts';

type Outcome = Look & { word: string };

const outcomes: Record<string, Outcome> = {
  pending: { word: 'Waiting for an answer', tone: 'warn', icon: 'bell' },
  sending: { word: 'Answered, not confirmed yet', tone: 'warn', icon: 'hourglass' },
  approved: { word: 'Approved', tone: 'good', icon: 'check' },
  denied: { word: 'Denied', tone: 'bad', icon: 'cross' },
  expired: { word: 'Expired', tone: 'neutral', icon: 'clock' },
  withdrawn: { word: 'Withdrawn', tone: 'neutral', icon: 'undo' },
  notice: { word: 'Notice', tone: 'neutral', icon: 'info' },
};
const UNKNOWN: Outcome = { word: 'No longer waiting', tone: 'neutral', icon: 'info' };

interface Props {
  ask: TranscriptEntry;
  answer?: TranscriptEntry;
  /** Its call is just above, and says what was asked. */
  underCall?: boolean;
}

/** A request and how it was answered. It leads to the whole card. */
export function Ask({ ask: { approvalId = '', text }, answer, underCall }: Props) {
  const outcome = answer?.outcome ?? 'pending';
  const { word, tone, icon } = lookUp(outcomes, outcome) ?? UNKNOWN;
  const href = outcome === 'pending' || outcome === 'sending' ? approvalHref : historyHref;
  return (
    <a class="log-line" data-tone={tone} href={href(approvalId)}>
      <Icon name={icon} size={14} />
      <span>
        <strong>{word}</strong>
        {answer?.by && ` · ${label(answer.by)}`}
        {!underCall && ` · ${exactLabel(text, 200)}`}
        {answer?.text && <span class="lines">{label(answer.text, 600)}</span>}
      </span>
    </a>
  );
}
