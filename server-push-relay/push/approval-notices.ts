import type { Entry } from '../inbox/entry.ts';
import type { ApprovalContent, Asker } from '../protocol/approval.ts';
import { limits } from '../protocol/limits.ts';
import { formatCents, whyItAsks } from '../protocol/money.ts';
import { describeOutcome } from '../protocol/outcome.ts';
import type { NoticeAction } from '../protocol/push.ts';
import { clip, isProse } from '../protocol/text.ts';
import { exactLine, line, type Notice, REVIEW } from './notice.ts';

const DENY: NoticeAction = { action: 'deny', title: 'Deny' };

export interface Audience {
  boxName: string;
  mayAnswer: boolean;
  needsPasskey: boolean;
}

const about = ({ id, boxId, round }: Entry) => ({ tag: id, route: `#/approvals/${id}`, boxId, round });

const SUBJECT_CHARS = 2 * limits.approvableChars;

const titleOf = (content: ApprovalContent, chars: number) =>
  (content.spend || isProse(content) ? line : exactLine)(content.title, chars);

function subjectOf(content: ApprovalContent) {
  const text = content.subject ?? content.detail;
  if (isProse(content)) return line(text, SUBJECT_CHARS);
  // A spend's subject is words up to the end of its payee and purpose, and then the call.
  const { cents = 0, payee, purpose } = content.spend ?? {};
  const words = `${formatCents(cents)}${payee ? ` to ${payee}` : ''}${purpose ? ` for ${purpose}` : ''}: `;
  if (!content.spend || !text.startsWith(words)) return exactLine(text, SUBJECT_CHARS);
  return clip(line(words, SUBJECT_CHARS) + exactLine(text.slice(words.length), SUBJECT_CHARS), SUBJECT_CHARS);
}

/** The name leads, since only it is the relay's word and not the caller's. */
const askedBy = ({ name, host, folder }: Asker) =>
  [`From ${line(name, 60)}`, host && `on ${exactLine(host, 60)}`, folder && `in ${exactLine(folder, 120)}`]
    .filter(Boolean)
    .join(' ');

export function askNotice(entry: Entry, { boxName, mayAnswer, needsPasskey }: Audience): Notice {
  const { id, digest, expiresAt, reason, content } = entry;
  const subject = subjectOf(content);
  // Line ends shrink as they are shown, so a subject that was cut can still come out short.
  const isUncut = content.subject !== null && clip(content.subject, SUBJECT_CHARS) === content.subject;
  const showsWhole = isUncut && Array.from(subject).length <= limits.approvableChars;
  const { asker } = content;
  const who = asker && asker.name !== 'terminal' ? asker.name : boxName;
  const isQuestion = !content.spend && content.subject?.startsWith(content.title.replace(/…$/, ''));
  const origin = asker ? askedBy(asker) : !isQuestion && `On ${line(boxName, 60)}`;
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
    title: isQuestion ? `${line(who, 60)} asks` : titleOf(content, 100),
    body: [subject, ...notes.map((text) => text && line(text, 160)), origin].filter(Boolean).join('\n'),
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
  body: [titleOf(entry.content, 200), entry.reason && line(entry.reason, 200)].filter(Boolean).join('\n'),
  silent: true,
  data: { type: 'outcome', id: entry.id },
});

// It gives no count, which would be wrong a moment later.
const summary = { tag: 'summary', route: '#/', boxId: null };

export const summaryNotice: Notice = {
  ...summary,
  title: 'More approvals are waiting',
  body: 'The older ones may have no notification of their own. Open Nod to see them all.',
  // The asks that come with it make the sound.
  silent: true,
  data: { type: 'summary' },
};

export const summaryEndNotice: Notice = {
  ...summary,
  title: 'Caught up',
  body: 'Anything still waiting has had its own notification.',
  silent: true,
  data: { type: 'outcome' },
};
