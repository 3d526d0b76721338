/** A channel's `lastError` while its server takes no more for the day. */
export const NTFY_QUOTA_SPENT = 'The ntfy server’s daily message quota is used up.';
