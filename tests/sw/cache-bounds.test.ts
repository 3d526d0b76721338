import { expect, test } from 'vitest';
import { bounds, isOverlong, overflowing, textsToKeep } from '../../sw/client/cache-bounds.ts';

const view = (viewedAt: number, detailBytes = 1) => ({ key: `s${viewedAt}`, viewedAt, detailBytes });
const extent = (entries: number, bytes: number) => ({
  entries,
  bytes,
  nextAfter: 0,
  trimmed: false,
  fetchedAt: 0,
});

test('one session too many costs the least recently viewed', () => {
  const full = Array.from({ length: bounds.sessions }, (_, index) => view(index + 1));
  expect(overflowing(full)).toEqual([]);
  expect(overflowing([...full, view(0)])).toEqual(['s0']);
});

test('details and transcripts share one budget of bytes', () => {
  const large = { ...view(2), transcript: extent(1, bounds.bytes - 2) };
  expect(overflowing([view(1), large])).toEqual([]);
  expect(overflowing([view(1, 2), large])).toEqual(['s1']);
});

test('a transcript is bounded by entries and by bytes', () => {
  const { transcriptEntries, transcriptBytes } = bounds;
  expect(isOverlong(extent(transcriptEntries, transcriptBytes))).toBe(false);
  expect(isOverlong(extent(transcriptEntries + 1, 1))).toBe(true);
  expect(isOverlong(extent(1, transcriptBytes + 1))).toBe(true);
});

test('whole texts are kept for the first approvals in the inbox that need one', () => {
  const long = Array.from({ length: bounds.texts + 1 }, (_, createdAt) => ({
    createdAt,
    detailTruncated: true,
  }));
  const short = { createdAt: -1, detailTruncated: false };
  expect(textsToKeep([short, ...long].reverse())).toEqual(long.slice(0, bounds.texts));
});
