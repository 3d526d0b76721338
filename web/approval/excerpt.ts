import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { clip } from '../../server-push-relay/protocol/text.ts';

export const TITLE_CHARS = 160;
export const LINE_CHARS = 200;
export const MAX_LINES = 8;

type Content = Pick<Approval, 'title' | 'subject' | 'detail' | 'preview' | 'detailTruncated'>;

/** As much of an approval as a card shows unasked, and whether that is all of it. */
export function excerptOf({ title, subject, detail, preview, detailTruncated }: Content) {
  const shortTitle = clip(title, TITLE_CHARS);
  const shortPreview = shorten(preview);

  // The subject is what is being allowed, so it is shown even beside a preview, unless it is there already.
  const lead = subject ?? (preview.length ? '' : detail);
  const repeated =
    shortTitle.includes(lead) || preview.some((line) => line === `$ ${lead}` || line === `$${lead}`);
  const text = shorten(repeated ? [] : lead.split('\n'));

  const shortened = detailTruncated || shortTitle !== title || shortPreview.cut || text.cut;
  return {
    title: shortTitle,
    text: text.lines.join('\n'),
    preview: shortPreview.lines,
    shortened,
    hasMore: shortened || !(lead.includes(detail) || title.includes(detail)),
  };
}

function shorten(all: string[]) {
  const lines = all.slice(0, MAX_LINES).map((line) => clip(line, LINE_CHARS));
  return { lines, cut: all.some((line, index) => line !== lines[index]) };
}
