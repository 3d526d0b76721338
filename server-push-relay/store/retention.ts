import { LOG_TABLES } from './conversations.ts';
import type { Store } from './store.ts';

const DAY_MS = 86_400_000;

/**
 * Deletes what ended more than `keepDays` ago. The desk's tasks and paid calls stay for good: they are small, and
 * they are what keeps a finished key from running again.
 */
export function prune(store: Store, keepDays: number, now: number) {
  const cutoff = now - keepDays * DAY_MS;
  store.transaction(() => {
    store.run('DELETE FROM approvals WHERE settledAt < ?', cutoff);
    store.run(
      "DELETE FROM desk_questions WHERE status <> 'pending' AND createdAt < ? AND id NOT IN (SELECT remoteId FROM approvals WHERE boxId = 'desk')",
      cutoff,
    );
    store.run('DELETE FROM sessions WHERE ended AND updatedAt < ?', cutoff);
    store.run('DELETE FROM acp_sessions WHERE (boxId, id) NOT IN (SELECT boxId, id FROM sessions)');
    store.run('DELETE FROM tole_sessions WHERE (boxId, threadId) NOT IN (SELECT boxId, id FROM sessions)');
    for (const table of LOG_TABLES)
      store.run(`DELETE FROM ${table} WHERE (boxId, sessionId) IN
        (SELECT boxId, sessionId FROM ${table} EXCEPT SELECT boxId, id FROM sessions)`);
    store.run('DELETE FROM requests WHERE at < ?', cutoff);
    store.run('DELETE FROM push_news WHERE expiresAt < ?', now);
    // A late tap on a settled approval's button still learns the outcome for a day.
    store.run(
      'DELETE FROM buttons WHERE NOT EXISTS (SELECT 1 FROM approvals WHERE id = approvalId AND coalesce(settledAt, ?) >= ?)',
      now,
      now - DAY_MS,
    );
  });
}
