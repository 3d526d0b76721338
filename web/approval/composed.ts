import type { Signal } from '@preact/signals';
import type { RefObject } from 'preact';
import type { Answer, Verdict } from '#protocol/answer.ts';
import type { Approval } from '#protocol/approval.ts';

/** What a card's fields add to its yes or no. */
export interface Composed extends Pick<Answer, 'note' | 'answers' | 'mode'> {
  /** The small print of the button that allows. */
  remark?: string;
  /** Why it cannot be sent as it is. */
  refusals?: Partial<Record<Verdict, string | false>>;
}

export type AskedRule = Pick<Answer, 'remember' | 'rememberFor'>;

export interface PartsProps {
  approval: Approval;
  card: RefObject<HTMLElement | null>;
  asking: boolean;
  /** Whether the card has a row for a note or a rule. */
  offersMore: boolean;
  guarded: boolean;
  keyboard: boolean;
  /** Why no allow can be given. */
  obstacle: string | null;
  composed: Signal<Composed>;
  allow: (press: UIEvent, rule?: AskedRule) => void;
  deny: (press: UIEvent) => void;
}
