import type { ListedCall } from './paid-calls.ts';

export const callStates: Record<ListedCall['state'], string> = {
  asking: 'Asking',
  reserved: 'Reserved',
  unsettled: 'Unsettled',
  spent: 'Spent',
  denied: 'Denied',
  dropped: 'Not spent',
};

export function whoAnswered({ asked, state, answeredBy }: ListedCall): string {
  if (!asked) return 'Nobody was asked';
  if (state === 'asking') return 'Waiting for an answer';
  if (answeredBy) return `${state === 'denied' ? 'Denied' : 'Allowed'} by ${answeredBy}`;
  return state === 'dropped' ? 'No answer is on record' : 'Who answered is no longer on record';
}
