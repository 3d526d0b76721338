import { useRef } from 'preact/hooks';
import type { Approval } from '#protocol/approval.ts';
import { redirectHref, sessionHref } from '../shell/route.ts';
import { Icon } from '../ui/icon.tsx';
import { findSession, mayRedirect, sessionName } from './lookups.ts';

export function SessionLink({ approval }: { approval: Approval }) {
  if (!approval.sessionId) return null;
  const session = findSession(approval.boxId, approval.sessionId);
  const name = (
    <>
      <Icon name="terminal" size={15} /> {sessionName(approval)}
    </>
  );
  return session ? <a href={sessionHref(session)}>{name}</a> : <span>{name}</span>;
}

/** Once offered it keeps its room, so that answering a card does not move the next. */
export function RedirectLink({ approval, waiting }: { approval: Approval; waiting: boolean }) {
  const offered = useRef(false);
  offered.current ||= waiting && mayRedirect(approval);
  if (!offered.current) return null;
  return (
    <a class="card-redirect text-button" href={redirectHref(approval.id)} inert={!waiting}>
      Deny and tell it what to do instead
    </a>
  );
}
