import './session.css';
import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { sessionKey } from '#protocol/keys.ts';
import type { SessionRef } from '../../sw/client/session-path.ts';
import { Card } from '../approval/card.tsx';
import { isAsking, needsPerson } from '../approval/use-stage.ts';
import { Rules } from '../rules/rules.tsx';
import { Health } from '../shell/health.tsx';
import { approvals, offline } from '../state/cache.ts';
import { boxCan } from '../state/lookups.ts';
import { useDraft } from '../state/use-draft.ts';
import { label } from '../text/words.ts';
import { Ago } from '../ui/ago.tsx';
import { Choices } from '../ui/form.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';
import { BudgetReport } from './budget/report.tsx';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { CostReport } from './cost/cost-report.tsx';
import { Heading, StatusLine } from './heading.tsx';
import { InTerminal, Stuck } from './in-terminal.tsx';
import { MissionSummary } from './mission-summary.tsx';
import { TaskSummary } from './task-summary.tsx';
import { useDetail } from './use-detail.ts';
import { WaitingPrompts } from './waiting-prompts.tsx';

const tabs = ['Conversation', 'Cost'] as const;

/** One session. Key it by box and id. */
export function SessionScreen({ boxId, id }: SessionRef) {
  const { session, detail, isCurrent, failure, retry } = useDetail({ boxId, id });
  const draft = useDraft(sessionKey(boxId, id));
  const [tab, setTab] = useState<(typeof tabs)[number]>('Conversation');
  const element = useRef<HTMLDivElement>(null);
  useStickToEnd(element, tab === 'Conversation' && session?.kind !== 'mission');

  const hasCost = !!detail?.usage || (session?.kind === 'session' && boxCan(boxId, 'usage'));
  const cards = approvals.value.filter((a) => needsPerson(a) && a.boxId === boxId && a.sessionId === id);
  const reuse = (text: string) => draft.edit({ text: [draft.text('text'), text].filter(Boolean).join('\n') });
  const retryButton = (
    <button type="button" class="button small" onClick={retry}>
      Retry
    </button>
  );

  return (
    <div ref={element} class="page session">
      <header class="session-bar">
        <h1 class="unseen">Session</h1>
        <a class="text-button" href="#/sessions">
          <Icon name="back" /> Back
        </a>
        {hasCost && <Choices choices={tabs} chosen={tab} onChoose={setTab} />}
      </header>
      <Health />
      {session && <Heading session={session} />}
      {tab === 'Cost' && session && <BudgetReport session={session} />}
      {tab === 'Cost' && detail && <CostReport usage={detail.usage} isOld={detail.usageIsOld} />}
      {tab === 'Conversation' && session && (
        <>
          {detail?.mission && <MissionSummary mission={detail.mission} title={session.title} />}
          {session.money && (
            <TaskSummary session={session} money={session.money} unsettledCalls={detail?.unsettledCalls} />
          )}
          {session.agent && <InTerminal session={session} />}
          <Conversation session={session} turns={detail?.turns} onReuse={reuse} />
          {session.stuck && <Stuck text={session.stuck} />}
          <Rules session={{ boxId, id }} />
          {cards.map((approval, position) => (
            <Card key={approval.id} approval={approval} position={position} />
          ))}
        </>
      )}
      {failure && (
        <Notice tone="bad" icon="alert" role="alert" action={retryButton}>
          {label(failure, 400)}
        </Notice>
      )}
      {!detail && !failure && (
        <p class="hint">
          {offline.value
            ? 'Nothing of this session is kept on this device. It opens when you are back online.'
            : 'Loading…'}
        </p>
      )}
      {detail && !isCurrent && (
        <p class="hint">
          Saved on this device <Ago time={detail.fetchedAt} />.
        </p>
      )}
      {session && (
        <div class="session-foot" hidden={tab !== 'Conversation'} data-asking={cards.some(isAsking)}>
          <WaitingPrompts
            session={session}
            turns={detail?.turns}
            isEditing={!!draft.text('text')}
            onReuse={reuse}
          />
          <StatusLine session={session} />
          <Composer session={session} draft={draft} />
        </div>
      )}
    </div>
  );
}

const NEAR_END_PX = 80;

/** Opens at the end of the page and stays there as `content` grows, until the reader scrolls up. */
function useStickToEnd(content: RefObject<HTMLElement | null>, active: boolean) {
  useLayoutEffect(() => {
    if (!active) return scrollTo(0, 0);
    const page = document.documentElement;
    let heightBefore = 0;
    const observer = new ResizeObserver(() => {
      if (scrollY + innerHeight >= heightBefore - NEAR_END_PX) scrollTo(0, page.scrollHeight);
      heightBefore = page.scrollHeight;
    });
    if (content.current) observer.observe(content.current);
    return () => observer.disconnect();
  }, [active]);
}
