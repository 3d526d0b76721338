import type { ApprovalContent } from '../../protocol/approval.ts';
import { clip } from '../../protocol/text.ts';
import type { Ask, Outcome } from '../box.ts';

export interface Question {
  id: string;
  key: string;
  question: string;
  status: 'pending' | Outcome['status'];
  reason: string | null;
  answeredBy: string | null;
  createdAt: number;
  expiresAt: number | null;
}

function describe({ question }: Question): ApprovalContent {
  const [firstLine = ''] = question.split('\n', 1);
  const title = clip(firstLine.trim(), 140);
  return { title, subject: question, detail: question, preview: [], omitted: null, risks: [], tool: null };
}

export function toAsk(question: Question): Ask {
  const { id, status, reason, answeredBy, createdAt, expiresAt } = question;
  const outcome =
    status === 'pending' ? null : { status, reason: reason ?? undefined, by: answeredBy ?? undefined };
  return { remoteId: id, sessionId: null, content: describe(question), createdAt, expiresAt, outcome };
}
