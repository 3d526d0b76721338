import type { Ask, Outcome } from '../boxes/box.ts';
import type { Approval, ApprovalContent, Verdict } from '../protocol/approval.ts';
import { newId, sha256 } from '../system/secrets.ts';

/** An approval as the relay keeps it. Never changed in place: each step below makes the next one. */
export interface Entry extends Omit<Approval, keyof ApprovalContent | 'detailTruncated' | 'needsPasskey'> {
  content: ApprovalContent;
  /** Counts the times that people were asked afresh, so that each time gets its notification. */
  round: number;
  /** When a post of the verdict last began. Null while the box has provably not got it. */
  postedAt: number | null;
}

export interface Answerer {
  name: string;
  deviceId: string;
  via: string;
  /** True once a passkey has confirmed this very answer. */
  verified?: boolean;
}

const unanswered = {
  verdict: null,
  answeredBy: null,
  answeredByDeviceId: null,
  answeredAt: null,
  answeredVia: null,
  postedAt: null,
} as const;

export const digestOf = (
  boxId: string,
  { remoteId, sessionId, content }: Pick<Ask, 'remoteId' | 'sessionId' | 'content'>,
) => sha256(JSON.stringify([boxId, remoteId, sessionId, content])).slice(0, 32);

export function newEntry(boxId: string, ask: Ask): Entry {
  const { remoteId, sessionId, content, createdAt, expiresAt } = ask;
  return {
    ...{ id: newId(), boxId, remoteId, sessionId, content, createdAt, expiresAt },
    ...{ digest: digestOf(boxId, ask), status: 'pending', reason: null, settledAt: null, round: 1 },
    ...unanswered,
  };
}

export function answered(entry: Entry, verdict: Verdict, by: Answerer, now: number): Entry {
  const who = { answeredBy: by.name, answeredByDeviceId: by.deviceId, answeredVia: by.via };
  return { ...entry, ...who, status: 'sending', reason: null, verdict, answeredAt: now };
}

export function askedAgain(entry: Entry, reason: string): Entry {
  return { ...entry, ...unanswered, status: 'pending', reason, settledAt: null, round: entry.round + 1 };
}

/** Any answer given so far was for other content, so it does not carry over. */
export function rewritten(
  entry: Entry,
  ask: Ask,
  reason = 'The box changed this request. Read it again.',
): Entry {
  const { sessionId, content } = ask;
  return { ...askedAgain(entry, reason), sessionId, content, digest: digestOf(entry.boxId, ask) };
}

/** `ours`: the outcome is the box's word on the answer that this entry holds. */
export function settled(entry: Entry, outcome: Outcome, ours: boolean, now: number): Entry {
  const { status, by = null, reason = null } = outcome;
  const ended = { status, reason, settledAt: now };
  if (ours) return { ...entry, ...ended };
  if (status === 'expired' || status === 'withdrawn') return { ...entry, ...unanswered, ...ended };
  const verdict = status === 'approved' ? 'allow' : 'deny';
  return { ...entry, ...unanswered, ...ended, verdict, answeredBy: by, answeredAt: now, answeredVia: 'box' };
}
