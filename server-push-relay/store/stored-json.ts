import type { ApprovalContent } from '#protocol/approval.ts';
import { damaged } from './errors.ts';

/** Reads a JSON column. SQLite has no checksums, so damage inside a value first shows here. */
export function parseStored<Value>(text: string): Value {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text, which may hold a secret.
    throw damaged('a record cannot be read');
  }
}

/** A question's detail repeats it. As a slice of the detail, the question takes no memory of its own. */
export function parseContent(text: string): ApprovalContent {
  const content = parseStored<ApprovalContent>(text);
  const { subject, detail } = content;
  return subject && detail?.startsWith(subject)
    ? { ...content, subject: detail.slice(0, subject.length) }
    : content;
}
