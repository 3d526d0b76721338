import type { Approval } from './approval.ts';
import type { HistoryItem } from './history.ts';

/** In History, `answers` lists every answer given. As anywhere else, this has those to the questions. */
export const asApproval = ({ answers: given, ...item }: HistoryItem): Approval => ({
  ...item,
  answers: item.verdict === null ? undefined : given.at(-1)?.answers,
});

export const isOpen = ({ status }: Pick<Approval, 'status'>) => status === 'pending' || status === 'sending';

/** Where an approval stands, in a few words that every channel shares. */
export function describeOutcome({
  status,
  verdict,
  answeredBy,
  inTerminal,
  rule,
  answers,
}: Pick<Approval, 'status' | 'verdict' | 'answeredBy' | 'inTerminal' | 'rule' | 'answers'>): string {
  const how = inTerminal ? 'in' : rule ? 'by a rule from' : 'by';
  const by = answeredBy ? ` ${how} ${answeredBy}` : ' elsewhere';
  switch (status) {
    case 'pending':
      return 'Waiting for an answer';
    case 'sending':
      return `${verdict === 'deny' ? 'Denial' : answers ? 'Answer' : 'Approval'}${by} not confirmed yet`;
    case 'approved':
      return `${answers ? 'Answered' : 'Approved'}${by}`;
    case 'denied':
      return `Denied${by}`;
    case 'expired':
      return 'Expired';
    case 'withdrawn':
      return 'Withdrawn';
    case 'notice':
      return 'Notice';
    default:
      // A word from a newer relay.
      return 'No longer waiting';
  }
}
