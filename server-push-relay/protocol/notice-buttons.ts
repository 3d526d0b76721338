import type { Answer } from './answer.ts';
import type { NoticeQuestion } from './push.ts';

export interface NoticeButton {
  action: string;
  title: string;
  /** Asks for a line of text, which is the answer to the question. */
  type?: 'text';
  /** What a press says. One with none decides nothing by itself. */
  answer?: Answer;
}

interface Offer {
  actions?: { action: string; title: string }[];
  question?: NoticeQuestion;
}

/** The buttons of a notification, on a platform with room for `room`. A question gets all its options or none. */
export function buttonsFor({ actions = [], question }: Offer, room: number, takesText: boolean) {
  const plain = actions.map(
    ({ action, title }): NoticeButton =>
      action === 'allow' || action === 'deny'
        ? { action, title, answer: { decision: action } }
        : { action, title },
  );
  if (!question) return plain.slice(0, room);

  const own = question.options.map(
    ({ id, label }, index): NoticeButton => ({
      action: `option-${index}`,
      title: label,
      answer: { decision: 'allow', answers: [{ questionId: question.id, optionIds: [id] }] },
    }),
  );
  if (own.length === 0 && takesText) own.push({ action: 'reply', title: 'Reply', type: 'text' });
  const fits = own.length > 0 && own.length <= room;
  return (fits ? [...own, ...plain.filter(({ action }) => action === 'deny')] : plain).slice(0, room);
}
