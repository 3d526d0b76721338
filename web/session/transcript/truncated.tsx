import type { TranscriptEntry } from '#protocol/transcript.ts';

export function Truncated({ entry }: { entry: TranscriptEntry }) {
  return entry.truncated ? (
    <span class="transcript-truncated">Truncated: this is only the start.</span>
  ) : null;
}
