import type { Approval } from '../protocol/approval.ts';
import { limits } from '../protocol/limits.ts';
import { byteLength, clip, clipBytes } from '../protocol/text.ts';
import type { Entry } from './entry.ts';

export function wholeView(
  { content, round: _round, postedAt: _postedAt, answerKey: _answerKey, ...entry }: Entry,
  needsPasskey: boolean,
): Approval {
  return { ...entry, ...content, needsPasskey, detailTruncated: false };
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
    preview: fits(preview) ? whole.preview : clipBytes(preview, room).split('\n'),
    detailTruncated: !(subjectFits && fits(whole.detail) && fits(preview)),
  };
}
