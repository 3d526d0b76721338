import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { formatCents } from '../../server-push-relay/protocol/money.ts';
import type { Spend } from '../../server-push-relay/protocol/spending.ts';
import { clip } from '../../server-push-relay/protocol/text.ts';

export const TITLE_CHARS = 160;
export const LINE_CHARS = 200;
export const PAYEE_CHARS = 80;
export const MAX_LINES = 8;

type Content = Pick<Approval, 'title' | 'subject' | 'detail' | 'preview' | 'detailTruncated' | 'spend'>;

/** As much of an approval as a card shows unasked, and whether that is all of it. */
export function excerptOf({ title, subject, detail, preview, detailTruncated, spend }: Content) {
  const shortTitle = clip(title, TITLE_CHARS);
  const shortPreview = shorten(preview);

  // The subject is what is being allowed, so it is shown even beside a preview, unless it is there already.
  const said = subject ?? (preview.length ? '' : detail);
  const lead = spend ? afterSpend(said, spend) : said;
  const repeated =
    (!spend && shortTitle.includes(lead)) ||
    preview.some((line) => line === `$ ${lead}` || line === `$${lead}`);
  const text = shorten(repeated ? [] : lead.split('\n'));

  const shortened =
    detailTruncated || shortTitle !== title || shortPreview.cut || text.cut || (!!spend && isCut(spend));
  return {
    title: shortTitle,
    text: text.lines.join('\n'),
    preview: shortPreview.lines,
    shortened,
    hasMore: shortened || !(lead.includes(detail) || title.includes(detail)),
  };
}

/** A spend card leads with these very words, so the text under it need not repeat them. */
function afterSpend(text: string, { cents, payee, purpose }: Spend) {
  const opening = `${formatCents(cents)}${payee ? ` to ${payee}` : ''}${purpose ? ` for ${purpose}` : ''}: `;
  return text.startsWith(opening) ? text.slice(opening.length) : text;
}

const exceeds = (text: string | null, chars: number) => !!text && clip(text, chars) !== text;

const isCut = ({ payee, purpose }: Spend) => exceeds(payee, PAYEE_CHARS) || exceeds(purpose, LINE_CHARS);

function shorten(all: string[]) {
  const lines = all.slice(0, MAX_LINES).map((line) => clip(line, LINE_CHARS));
  return { lines, cut: all.some((line, index) => line !== lines[index]) };
}
