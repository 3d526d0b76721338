import type { Store } from './store.ts';

export const LOG_TABLES = ['entries', 'log_drafts', 'log_cursors'];

/** Deletes a box's sessions and all that was said in them. Its approvals stay in History. */
export function deleteConversations(store: Store, boxId: string) {
  store.transaction(() => {
    for (const table of [...LOG_TABLES, 'acp_sessions', 'tole_sessions', 'tole_allows'])
      store.run(`DELETE FROM ${table} WHERE boxId = ?`, boxId);
    // This takes their titles out of History's index.
    store.run("UPDATE sessions SET searchTitle = '' WHERE boxId = ?", boxId);
    store.run('DELETE FROM sessions WHERE boxId = ?', boxId);
    store.run("DELETE FROM push_news WHERE notice ->> 'boxId' = ?", boxId);
    // A retry is still refused, as one that may have arrived.
    store.run(
      "UPDATE requests SET result = NULL WHERE result ->> '$.session.boxId' = @boxId OR result ->> 'boxId' = @boxId",
      { boxId },
    );
  });
}
