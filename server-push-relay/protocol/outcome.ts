import type { Approval } from './approval.ts';

export const isOpen = ({ status }: Pick<Approval, 'status'>) => status === 'pending' || status === 'sending';

/** Where an approval stands, in a few words that every channel shares. */
export function describeOutcome({
  status,
  verdict,
  answeredBy,
}: Pick<Approval, 'status' | 'verdict' | 'answeredBy'>): string {
  const by = answeredBy ? ` by ${answeredBy}` : ' elsewhere';
  switch (status) {
    case 'pending':
      return 'Waiting for an answer';
    case 'sending':
      return `${verdict === 'allow' ? 'Approval' : 'Denial'}${by} not confirmed yet`;
    case 'approved':
      return `Approved${by}`;
    case 'denied':
      return `Denied${by}`;
    case 'expired':
      return 'Expired';
    case 'withdrawn':
      return 'Withdrawn';
    default:
      // A word from a newer relay.
      return 'No longer waiting';
  }
}
