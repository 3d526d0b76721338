import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '#protocol/errors.ts';
import type { AgentOffer, Session } from '#protocol/session.ts';
import { sessionPath } from '../../sw/client/session-path.ts';
import { callRelay } from '../state/actions.ts';
import { offline } from '../state/cache.ts';
import { boxCan, isOwner } from '../state/lookups.ts';

/** The agent's choices and commands, read each time they become `wanted`. One model can offer other efforts than the next. */
export function useOffer(session: Session, wanted: boolean) {
  const [read, setRead] = useState<{ offer?: AgentOffer; failure?: string }>({});
  const reads = wanted && isOwner.value && !offline.value && boxCan(session.boxId, 'offer');
  useEffect(() => {
    if (!reads) return;
    let overtaken = false;
    callRelay<AgentOffer>('GET', `${sessionPath(session)}/offer`).then(
      (offer) => overtaken || setRead({ offer }),
      (error) => overtaken || setRead(({ offer }) => ({ offer, failure: messageOf(error) })),
    );
    return () => {
      overtaken = true;
    };
  }, [reads, JSON.stringify(session.options)]);
  return read;
}
