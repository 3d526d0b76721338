import { createHmac } from 'node:crypto';
import type { ApprovalContent } from '#protocol/approval.ts';
import { MASK, maskAll } from '../system/mask/mask.ts';

/**
 * Content as the relay keeps it, with its secrets masked. `seal` is there if any was, and stands for them: two requests
 * that differ only in a secret have different seals, and so different digests and rules.
 */
export type SealedContent = ApprovalContent & { seal?: string };

/** The setting that holds the key of the seals. Without one, a viewer could try guesses against a digest. */
export const SEAL_KEY = 'sealKey';

export function sealContent(content: SealedContent, key: string): SealedContent {
  if (content.seal) return content;
  const hidden: string[] = [];
  const masked = maskAll(content, hidden);
  if (hidden.every((text) => text === MASK)) return content;
  return {
    ...masked,
    seal: createHmac('sha256', key).update(JSON.stringify(hidden)).digest('hex').slice(0, 32),
  };
}
