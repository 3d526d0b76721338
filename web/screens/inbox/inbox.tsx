import { useLayoutEffect, useRef } from 'preact/hooks';
import { Card } from '../../approval/card.tsx';
import { Detail } from '../../approval/detail.tsx';
import { pendingCount } from '../../approval/lookups.ts';
import { replaceRoute, route } from '../../shell/route.ts';
import { count } from '../../text/words.ts';
import { Page } from '../../ui/page.tsx';
import { usePaging } from '../../ui/paging.tsx';
import { wide } from '../../ui/viewport.ts';
import { NothingWaiting } from './nothing-waiting.tsx';
import { useQueue } from './queue.ts';
import { SideBySide } from './side-by-side.tsx';

export function Inbox() {
  const { queue, dismiss } = useQueue();
  const { shown, more } = usePaging(queue);
  const chosen = route.value.screen === 'approvals' ? route.value.item : null;
  const inQueue = queue.some(({ id }) => id === chosen);
  useReturnOnceGone(chosen, inQueue);

  if (chosen && !(wide.value && queue.length)) {
    return (
      <Page title="Approval" back="#/">
        <Detail key={chosen} id={chosen} onDismiss={inQueue ? dismiss : undefined} />
      </Page>
    );
  }
  return (
    <Page title="Inbox" summary={pendingCount.value ? `${count(pendingCount.value)} waiting` : undefined}>
      {!queue.length ? (
        <NothingWaiting />
      ) : wide.value ? (
        <SideBySide queue={queue} chosen={chosen} onDismiss={dismiss} />
      ) : (
        <>
          {shown.map((approval, position) => (
            <Card key={approval.id} approval={approval} position={position} onDismiss={dismiss} />
          ))}
          {more}
        </>
      )}
    </Page>
  );
}

/** Goes on to whatever else is waiting when the chosen approval has been answered and has left the queue. */
function useReturnOnceGone(chosen: string | null, inQueue: boolean) {
  const lastInQueue = useRef<string | null>(null);
  useLayoutEffect(() => {
    if (chosen && !inQueue && lastInQueue.current === chosen) replaceRoute('#/');
    lastInQueue.current = inQueue ? chosen : null;
  }, [chosen, inQueue]);
}
