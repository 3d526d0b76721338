import type { Row } from './rows.ts';

const SLACK_MS = 2_000;

/**
 * A row's times on the relay's clock. tole never says what time it is, but a row first seen now was made since
 * `lastReadAt` and within its own lifetime. A creation time outside that span shows that the clocks differ.
 */
export function rowTimes({ timing }: Row, lastReadAt: number, now: number) {
  const { createdAtMs, ageSeconds = 0, expiresInSeconds } = timing;
  const span = expiresInSeconds === undefined ? null : Math.round(expiresInSeconds * 1000);
  // Without a creation time, `expiresInSeconds` is the time left. With one, it is the whole lifetime.
  if (createdAtMs === undefined) {
    return { createdAt: now - Math.round(ageSeconds * 1000), expiresAt: span === null ? null : now + span };
  }
  const earliest = Math.max(lastReadAt, span === null ? 0 : now - span);
  const clocksAgree = createdAtMs >= earliest - SLACK_MS && createdAtMs <= now + SLACK_MS;
  const createdAt = clocksAgree ? createdAtMs : now;
  return { createdAt, expiresAt: span === null ? null : createdAt + span };
}
