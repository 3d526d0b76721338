import { sessionKey } from '../../../server-push-relay/protocol/keys.ts';
import type { Session, SessionState } from '../../../server-push-relay/protocol/session.ts';
import { boxName } from '../../approval/lookups.ts';
import { troubledBoxes } from '../../shell/health.tsx';
import { approvalHref } from '../../shell/route.ts';
import { approvals, link, sessions } from '../../state/cache.ts';
import { label, lookUp, plainWord } from '../../text/words.ts';
import { Ago } from '../../ui/ago.tsx';
import { Empty } from '../../ui/empty.tsx';
import type { Look } from '../../ui/look.ts';
import { Page, Section } from '../../ui/page.tsx';
import { usePaging } from '../../ui/paging.tsx';
import { Row } from '../../ui/row.tsx';

const groups: Record<SessionState, Look & { name: string }> = {
  needs_you: { name: 'Needs you', tone: 'warn', icon: 'bell' },
  running: { name: 'Running', tone: 'good', icon: 'terminal' },
  idle: { name: 'Idle', tone: 'neutral', icon: 'clock' },
  ended: { name: 'Ended', tone: 'neutral', icon: 'check' },
};

export function Sessions() {
  const newestFirst = sessions.value;
  const states = new Set([...Object.keys(groups), ...newestFirst.map(({ state }) => state)]);
  return (
    <Page title="Sessions">
      {!newestFirst.length && <NoSessions />}
      {[...states].map((state) => (
        <Group key={state} state={state} members={newestFirst.filter((session) => session.state === state)} />
      ))}
    </Page>
  );
}

function Group({ state, members }: { state: string; members: Session[] }) {
  const { shown, more } = usePaging(members);
  if (!members.length) return null;
  const { name, ...look } = lookUp(groups, state) ?? {
    name: plainWord(state),
    tone: 'neutral',
    icon: 'info',
  };
  return (
    <Section title={name}>
      <ul class="panel">
        {shown.map((session) => (
          <SessionRow key={sessionKey(session.boxId, session.id)} session={session} look={look} />
        ))}
      </ul>
      {more}
    </Section>
  );
}

function SessionRow({ session: { id, boxId, title, updatedAt }, look }: { session: Session; look: Look }) {
  const asking = approvals.value.find(
    (a) => a.status === 'pending' && a.boxId === boxId && a.sessionId === id,
  );
  return (
    <Row {...look} title={label(title ?? id, 120)} href={asking && approvalHref(asking.id)}>
      {asking && <p>Asks: {label(asking.title)}</p>}
      {boxName(boxId)} · <Ago time={updatedAt} />
      {troubledBoxes.value.some((box) => box.id === boxId) && ' · last known state'}
    </Row>
  );
}

function NoSessions() {
  return link.value.status === 'online' && !troubledBoxes.value.length ? (
    <Empty look={{ tone: 'neutral', icon: 'terminal' }} title="No sessions yet">
      <p>
        Start the relay with <code>nod serve --tole URL</code> and each session of that agent appears here.
      </p>
    </Empty>
  ) : (
    <Empty look={{ tone: 'warn', icon: 'offline' }} title="Sessions are unknown">
      <p>They appear as soon as the relay and its boxes answer.</p>
    </Empty>
  );
}
