import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Approval } from '#protocol/approval.ts';
import { messageOf } from '#protocol/errors.ts';
import type { HistoryItem, HistoryPage } from '#protocol/history.ts';
import { limits } from '#protocol/limits.ts';
import { asApproval } from '#protocol/outcome.ts';
import { searchedTexts } from '#protocol/search.ts';
import { isAsking } from '../../approval/use-stage.ts';
import { callRelay } from '../../state/actions.ts';
import { approvals, offline } from '../../state/cache.ts';
import { boxName, findSession } from '../../state/lookups.ts';
import { matcher } from '../sessions/search.ts';

const TYPING_PAUSE_MS = 200;

/** How far one search has got. */
interface Progress {
  query: string;
  /** How many rows are asked for. */
  size: number;
  fetched: HistoryItem[];
  /** Undefined before the first page, and null after the last. */
  next?: number | null;
  failure?: string;
}

export const endOf = (approval: Approval) => approval.settledAt ?? approval.createdAt;

function cachedMatches(query: string) {
  const matches = matcher(query);
  return approvals.value.filter((approval) => {
    const { boxId, sessionId } = approval;
    return matches([
      ...searchedTexts(approval),
      boxName(boxId),
      sessionId && findSession(boxId, sessionId)?.title,
    ]);
  });
}

function fetchPage({ query, next }: Progress) {
  const search = new URLSearchParams({ q: query, ...(next && { before: String(next) }) });
  return callRelay<HistoryPage>('GET', `api/history?${search}`);
}

/** What matches `query`, latest first: at once from the cache, and then from the relay, a page at a time. */
export function useResults(query: string) {
  const start = useMemo<Progress>(() => ({ query, size: limits.historyPage, fetched: [] }), [query]);
  const [latest, setProgress] = useState(start);
  const progress = latest.query === query ? latest : start;
  const { size, fetched, next, failure } = progress;

  // What still waits belongs in the inbox, unless it is searched for.
  const belongs = (approval: Approval) => query !== '' || !isAsking(approval);
  const cached = useMemo(() => cachedMatches(query).filter(belongs), [query, approvals.value]);
  const fresh = new Map(approvals.value.map((approval) => [approval.id, approval]));
  const fromRelay = fetched.map((item) => fresh.get(item.id) ?? asApproval(item)).filter(belongs);
  const found = [...new Set([...cached, ...fromRelay])].sort((a, b) => endOf(b) - endOf(a));

  // The cache has the latest of each kind, and is whole only as far back as neither has been cut off.
  const notices = cached.filter(({ status }) => status === 'notice').length;
  const hasAllNotices = !query && notices < limits.noticesInState;
  const complete = next === null || (hasAllNotices && cached.length - notices < limits.settledInState);
  const filled = fromRelay.length >= size || (hasAllNotices && cached.length >= size);
  const loading = !complete && !filled && !offline.value && !failure;

  useEffect(() => {
    if (!loading) return;
    let wanted = true;
    const advance = (change: Partial<Progress>) => wanted && setProgress({ ...progress, ...change });
    const load = () =>
      fetchPage(progress).then(
        (page) => advance({ fetched: [...fetched, ...page.approvals], next: page.next }),
        (error) => advance({ failure: messageOf(error) }),
      );
    const pause = setTimeout(load, query && next === undefined ? TYPING_PAUSE_MS : 0);
    return () => {
      wanted = false;
      clearTimeout(pause);
    };
  }, [progress, loading]);

  const retry = () => setProgress({ ...progress, failure: undefined });
  useEffect(() => void (failure && retry()), [offline.value]);

  return {
    shown: found.slice(0, size),
    fetched,
    loading,
    failure,
    /** The relay may have more, and cannot be asked. */
    partial: !complete && (offline.value || failure !== undefined),
    hasOlder: found.length > size || (!complete && !offline.value),
    showOlder: () => loading || setProgress({ ...progress, size: size + limits.historyPage }),
    retry,
  };
}

export type Results = ReturnType<typeof useResults>;
