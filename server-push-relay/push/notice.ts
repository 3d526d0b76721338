import type { Entry } from '../inbox/entry.ts';
import { limits } from '../protocol/limits.ts';
import type { NoticeAction, NoticeData } from '../protocol/push.ts';
import { hasRole, type Role } from '../protocol/roles.ts';
import { clip, visibleLine } from '../protocol/text.ts';

/** What one notification says, before a channel puts it in its own format. Its text is already safe to show. */
export interface Notice {
  title: string;
  body: string;
  /** A later notice with the same tag replaces this one. */
  tag: string;
  /** Where a tap leads, relative to the app. */
  route: string;
  boxId: string;
  data: Omit<NoticeData, 'pending' | 'sentAt'>;
}

const APPROVE: NoticeAction = { action: 'allow', title: 'Approve' };
const DENY: NoticeAction = { action: 'deny', title: 'Deny' };
const REVIEW: NoticeAction = { action: 'review', title: 'Review' };

/** Cuts before marking too, so that a megabyte of text costs no more than a line. */
export const line = (text: string, chars: number) => clip(visibleLine(clip(text, chars + 1)), chars);

export function askNotice(entry: Entry, boxName: string, role: Role): Notice {
  const { id, digest, expiresAt, reason, content } = entry;
  const subject = line(content.subject ?? content.detail, 2 * limits.approvableChars);
  const showsWhole = content.subject !== null && Array.from(subject).length <= limits.approvableChars;
  const isQuestion = content.subject?.startsWith(content.title.replace(/…$/, ''));
  const warnings = [
    content.risks.includes('outside_workspace') && 'Outside the workspace.',
    content.omitted,
    reason,
  ];
  return {
    title: isQuestion ? `${line(boxName, 60)} asks` : line(content.title, 100),
    body: [
      subject,
      ...warnings.map((text) => text && line(text, 160)),
      !isQuestion && `On ${line(boxName, 60)}`,
    ]
      .filter(Boolean)
      .join('\n'),
    tag: id,
    boxId: entry.boxId,
    route: `#/approvals/${id}`,
    data: {
      ...{ type: 'ask', id, digest, expiresAt },
      actions: hasRole(role, 'approver') ? [showsWhole ? APPROVE : REVIEW, DENY] : [REVIEW],
    },
  };
}
