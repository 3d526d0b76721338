import './detail.css';
import { useEffect, useState } from 'preact/hooks';
import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { messageOf } from '../../server-push-relay/protocol/errors.ts';
import type { HistoryItemReply } from '../../server-push-relay/protocol/history.ts';
import { asApproval } from '../../server-push-relay/protocol/outcome.ts';
import { callRelay } from '../state/actions.ts';
import { approvals, link } from '../state/cache.ts';
import { dateAndTime } from '../text/time.ts';
import { exactLabel, label, lookUp, plainWord } from '../text/words.ts';
import { Empty } from '../ui/empty.tsx';
import { Card, type CardProps } from './card.tsx';

const channels = {
  app: 'The app',
  notification: 'A notification',
  api: 'The API',
  box: 'The box itself',
  rule: 'A rule',
};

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

function Facts({ approval }: { approval: Approval }) {
  const { createdAt, expiresAt, answeredAt, answeredBy, answeredVia, tool, sessionId, remoteId, asker } =
    approval;
  const asks = approval.status !== 'notice';
  const facts = Object.entries({
    [asks ? 'Asked' : 'Sent']: dateAndTime(createdAt),
    Host: asker?.host && exactLabel(asker.host, 300),
    Folder: asker?.folder && exactLabel(asker.folder, 1000),
    Deadline: asks && (expiresAt === null ? 'None' : dateAndTime(expiresAt)),
    Answered: answeredAt && dateAndTime(answeredAt),
    By: answeredBy && label(answeredBy),
    Through: answeredVia && (lookUp(channels, answeredVia) ?? plainWord(answeredVia)),
    Tool: tool && exactLabel(tool),
    Session: sessionId && exactLabel(sessionId),
    Reference: exactLabel(remoteId),
  }).filter(([, value]) => value);
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
