import type { Approval } from './approval.ts';
import { searchKey } from './names.ts';

export const searchWords = (query: string) => searchKey(query).split(/\s+/).filter(Boolean);

/** What a search finds an approval by, beside the names of its box and session, which can change. */
export function searchedTexts(approval: Omit<Approval, 'detailTruncated' | 'needsPasskey'>) {
  const {
    boxId,
    sessionId,
    status,
    answeredBy,
    reason,
    note,
    asker,
    title,
    format,
    subject,
    detail,
    preview,
  } = approval;
  const origin = [boxId, sessionId, asker?.name, asker?.host, asker?.folder];
  return [...origin, status, answeredBy, reason, note, title, format && subject, detail, ...preview];
}
