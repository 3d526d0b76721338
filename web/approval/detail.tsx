import './detail.css';
import { useEffect, useState } from 'preact/hooks';
import type { Approval, ApprovalReply } from '../../server-push-relay/protocol/approval.ts';
import { messageOf } from '../../server-push-relay/protocol/errors.ts';
import { callRelay } from '../state/actions.ts';
import { approvals, link } from '../state/cache.ts';
import { dateAndTime } from '../text/time.ts';
import { label, lookUp, plainWord } from '../text/words.ts';
import { Empty } from '../ui/empty.tsx';
import { Card } from './card.tsx';

const channels = { app: 'The app', notification: 'A notification', api: 'The API', box: 'The box itself' };

interface Props {
  id: string;
  /** Shown until the relay answers, when the cache does not have it. */
  listed?: Approval;
  onDismiss?: (id: string) => void;
}

/** One approval with all its facts. Key it by `id`. */
export function Detail({ id, listed, onDismiss }: Props) {
  const cached = approvals.value.find((approval) => approval.id === id);
  const [fetched, setFetched] = useState<Approval | null>(null);
  const [failure, setFailure] = useState<string | null>(null);

  // A notification can be newer than the cache, and an old link older.
  useEffect(() => {
    if (cached) return;
    callRelay<ApprovalReply>('GET', `api/approvals/${encodeURIComponent(id)}`).then(
      (reply) => setFetched(reply.approval),
      (error) => setFailure(messageOf(error)),
    );
  }, [id, !cached, link.value.status]);

  const approval = cached ?? fetched ?? listed;
  if (approval) {
    return (
      <>
        <Card approval={approval} alone onDismiss={onDismiss} />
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
  const { createdAt, expiresAt, answeredAt, answeredBy, answeredVia, tool, sessionId, remoteId } = approval;
  const facts = Object.entries({
    Asked: dateAndTime(createdAt),
    Deadline: expiresAt === null ? 'None' : dateAndTime(expiresAt),
    Answered: answeredAt && dateAndTime(answeredAt),
    By: answeredBy && label(answeredBy),
    Through: answeredVia && (lookUp(channels, answeredVia) ?? plainWord(answeredVia)),
    Tool: tool && label(tool),
    Session: sessionId && label(sessionId),
    Reference: label(remoteId),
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
