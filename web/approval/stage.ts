import type { Approval, Verdict } from '../../server-push-relay/protocol/approval.ts';
import { describeOutcome } from '../../server-push-relay/protocol/outcome.ts';
import { label, lookUp, plainWord } from '../text/words.ts';
import type { Look } from '../ui/look.ts';

/** What this device knows beyond the relay's record. */
export interface LocalFacts {
  unsent?: { decision: Verdict; state: string };
  /** Why this device's answer did not stand. */
  note?: string;
  overdue?: boolean;
}

export interface Stage extends Look {
  name: 'waiting' | 'overdue' | 'queued' | 'sending' | 'lost' | 'settled';
  headline: string;
  explanation?: string;
}

const settledLooks: Record<string, Look> = {
  approved: { tone: 'good', icon: 'check' },
  denied: { tone: 'bad', icon: 'cross' },
  expired: { tone: 'neutral', icon: 'hourglass' },
  withdrawn: { tone: 'neutral', icon: 'undo' },
};

export function stageOf(approval: Approval, { unsent, note, overdue }: LocalFacts = {}): Stage {
  if (approval.status === 'pending') return pendingStage({ unsent, overdue });

  const look = lookUp(settledLooks, approval.status);
  const known = look || approval.status === 'sending';
  const headline = known ? label(describeOutcome(approval), 120) : `Status: ${plainWord(approval.status)}`;
  const reason = approval.reason ? label(approval.reason, 400) : undefined;

  if (note) {
    const icon = look?.tone === 'neutral' ? look.icon : 'people';
    return { name: 'lost', tone: 'warn', icon, headline, explanation: label(note, 400) };
  }
  if (approval.status === 'sending') {
    const explanation = reason ?? 'The relay is telling the box.';
    return { name: 'sending', tone: 'info', icon: 'send', headline, explanation };
  }
  return { name: 'settled', ...(look ?? { tone: 'neutral', icon: 'info' }), headline, explanation: reason };
}

function pendingStage({ unsent, overdue }: LocalFacts): Stage {
  const answer = unsent?.decision === 'allow' ? 'approval' : 'denial';
  if (unsent?.state === 'queued') {
    const headline = unsent.decision === 'allow' ? 'Approval queued' : 'Denial queued';
    return { name: 'queued', tone: 'warn', icon: 'clock', headline, explanation: 'Not sent yet' };
  }
  if (unsent) return { name: 'sending', tone: 'info', icon: 'send', headline: `Sending your ${answer}…` };
  if (overdue) {
    const explanation = 'It is too late to answer from here.';
    return {
      name: 'overdue',
      tone: 'neutral',
      icon: 'hourglass',
      headline: 'Past its deadline',
      explanation,
    };
  }
  return { name: 'waiting', tone: 'neutral', icon: 'bell', headline: 'Waiting for an answer' };
}
