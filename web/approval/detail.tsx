import { useEffect, useState } from 'preact/hooks';
import type { Approval } from '#protocol/approval.ts';
import { messageOf } from '#protocol/errors.ts';
import type { HistoryItemReply } from '#protocol/history.ts';
import { asApproval } from '#protocol/outcome.ts';
import { callRelay } from '../state/actions.ts';
import { approvals, link } from '../state/cache.ts';
import { label } from '../text/words.ts';
import { Empty } from '../ui/empty.tsx';
import { Card, type CardProps } from './card.tsx';
import { Facts } from './facts.tsx';

interface Props extends Pick<CardProps, 'expected' | 'onAnswered'> {
  id: string;
  /** Shown until the relay answers, when the cache does not have it. */
  listed?: Approval;
}

/** One approval with all its facts. Key it by `id`. */
export function Detail({ id, listed, ...card }: Props) {
  const cached = approvals.value.find((approval) => approval.id === id);
  const [fetched, setFetched] = useState<Approval | null>(null);
  const [failure, setFailure] = useState<string | null>(null);

  // A notification can be newer than the cache, and an old link older.
  useEffect(() => {
    if (cached) return;
    callRelay<HistoryItemReply>('GET', `api/approvals/${encodeURIComponent(id)}`).then(
      (reply) => setFetched(asApproval(reply.approval)),
      (error) => setFailure(messageOf(error)),
    );
  }, [id, !cached, link.value.status]);

  const approval = cached ?? fetched ?? listed;
  if (approval) {
    return (
      <>
        <Card approval={approval} alone {...card} />
        <Facts approval={approval} />
      </>
    );
  }
  return (
    <Empty look={{ tone: 'neutral', icon: 'info' }} title={failure ? 'Nothing to show' : 'Looking it up…'}>
      {failure && <p>{label(failure, 300)}</p>}
      <a class="button" href="#/">
        See what is waiting
      </a>
    </Empty>
  );
}
