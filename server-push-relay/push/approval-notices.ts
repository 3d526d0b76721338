import type { Entry } from '../inbox/entry.ts';
import { limits } from '../protocol/limits.ts';
import { formatCents, whyItAsks } from '../protocol/money.ts';
import { describeOutcome } from '../protocol/outcome.ts';
import type { NoticeAction } from '../protocol/push.ts';
import { line, type Notice, REVIEW } from './notice.ts';

const DENY: NoticeAction = { action: 'deny', title: 'Deny' };

export interface Audience {
  boxName: string;
  mayAnswer: boolean;
  needsPasskey: boolean;
}

const about = ({ id, boxId, round }: Entry) => ({ tag: id, route: `#/approvals/${id}`, boxId, round });

export function askNotice(entry: Entry, { boxName, mayAnswer, needsPasskey }: Audience): Notice {
  const { id, digest, expiresAt, reason, content } = entry;
  const subject = line(content.subject ?? content.detail, 2 * limits.approvableChars);
  const showsWhole = content.subject !== null && Array.from(subject).length <= limits.approvableChars;
  const isQuestion = !content.spend && content.subject?.startsWith(content.title.replace(/…$/, ''));
  const notes = [
    content.risks.includes('outside_workspace') && 'Outside the workspace.',
    ...(content.spend?.why ?? []).map((why) => whyItAsks[why]),
    content.omitted,
    reason,
  ];
  const approve: NoticeAction = {
    action: 'allow',
    title: content.spend ? `Approve ${formatCents(content.spend.cents)}` : 'Approve',
  };
  return {
    ...about(entry),
    title: isQuestion ? `${line(boxName, 60)} asks` : line(content.title, 100),
    body: [subject, ...notes.map((text) => text && line(text, 160)), !isQuestion && `On ${line(boxName, 60)}`]
      .filter(Boolean)
      .join('\n'),
    data: {
      type: 'ask',
      id,
      digest,
      expiresAt,
      actions: mayAnswer ? [showsWhole && !needsPasskey ? approve : REVIEW, DENY] : [REVIEW],
    },
  };
}

export function reminderNotice(entry: Entry, audience: Audience): Notice {
  const ask = askNotice(entry, audience);
  return { ...ask, title: `Expires soon: ${ask.title}`, data: { ...ask.data, reminder: true } };
}

export const outcomeNotice = (entry: Entry): Notice => ({
  ...about(entry),
  title: line(describeOutcome(entry), 100),
  body: [entry.content.title, entry.reason].flatMap((text) => (text ? line(text, 200) : [])).join('\n'),
  silent: true,
  data: { type: 'outcome', id: entry.id },
});

// It gives no count, which would be wrong a moment later.
const summary = { tag: 'summary', route: '#/', boxId: null };

export const summaryNotice: Notice = {
  ...summary,
  title: 'More approvals are waiting',
  body: 'Only the oldest five have a notification each. Open Nod to see them all.',
  data: { type: 'summary' },
};

export const summaryEndNotice: Notice = {
  ...summary,
  title: 'Caught up',
  body: 'Anything still waiting has its own notification.',
  silent: true,
  data: { type: 'outcome' },
};
