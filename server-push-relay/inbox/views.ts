import type { Approval } from '#protocol/approval.ts';
import { limits } from '#protocol/limits.ts';
import { byteLength, clip, clipBytes } from '#protocol/text.ts';
import type { Entry } from './entry.ts';

export function wholeView(kept: Entry, needsPasskey: boolean): Approval {
  const { content, round: _round, postedAt: _postedAt, answerKey: _answerKey, ...entry } = kept;
  const {
    act: _act,
    remember: _remember,
    owesNote: _owesNote,
    alsoInTerminal: _also,
    advice,
    ...shown
  } = entry;
  const omitted = content.omitted && advice ? `${content.omitted} ${advice}` : content.omitted;
  return { ...shown, ...content, omitted, needsPasskey, detailTruncated: false };
}

/** A plan's total comes last. Whole lines, unless the last is longer than the room. */
function endOf(text: string) {
  const end = Buffer.from(text.slice(-limits.inlineDetailEndBytes))
    .subarray(-limits.inlineDetailEndBytes)
    .toString();
  return end.replace(/^[^\n]*\n(?=\s*\S)|^\ufffd+/, '');
}

/** The approval as it travels in the state: bounded, however much the box said. */
export function shortened(whole: Approval): Approval {
  const room = limits.inlineDetailBytes;
  const fits = (text: string) => text.length <= room && byteLength(text) <= room;
  const preview = whole.preview.join('\n');
  const subjectFits = fits(whole.subject ?? '');
  return {
    ...whole,
    tool: whole.tool && clip(whole.tool, 200),
    subject: subjectFits ? whole.subject : null,
    detail: fits(whole.detail) ? whole.detail : clipBytes(whole.detail, room),
    detailEnd: fits(whole.detail) ? undefined : endOf(whole.detail),
    preview: fits(preview) ? whole.preview : clipBytes(preview, room).split('\n'),
    detailTruncated: !(subjectFits && fits(whole.detail) && fits(preview)),
  };
}

const BRIEF_BYTES = 100;

export const textBytes = ({ subject, detail, detailEnd, preview }: Approval) =>
  [subject ?? '', detail, detailEnd ?? '', ...preview].reduce(
    (sum, text) => sum + Buffer.byteLength(text),
    0,
  );

/** Enough to list it and tell it from the others. An app can fetch the rest of what is marked as truncated. */
export const inBrief = (approval: Approval): Approval => ({
  ...approval,
  subject: null,
  detail: clipBytes(approval.detail, BRIEF_BYTES),
  detailEnd: undefined,
  preview: [],
  detailTruncated: true,
});
