import { Card } from '../../approval/card.tsx';
import { Detail } from '../../approval/detail.tsx';
import { lostCount, pendingCount } from '../../approval/lookups.ts';
import { lazyPart } from '../../shell/lazy.tsx';
import { count } from '../../text/words.ts';
import { Page, Split } from '../../ui/page.tsx';
import { usePaging } from '../../ui/paging.tsx';
import { hasKeyboard, shortcutsOn } from '../../ui/shortcuts.ts';
import { wide } from '../../ui/viewport.ts';
import { NothingWaiting } from './nothing-waiting.tsx';
import { QueueRow } from './queue-row.tsx';
import { useSelection } from './selection.ts';

const KeyLegend = lazyPart(async () => (await import('./key-legend.tsx')).KeyLegend);
// Ahead of the first draw, so that the cards do not move for it.
if (hasKeyboard.peek()) void KeyLegend.load();

function summary() {
  if (pendingCount.value) return `${count(pendingCount.value)} waiting`;
  return lostCount.value ? `${count(lostCount.value)} to read` : undefined;
}

export function Inbox() {
  const { queue, opened, id, index, expected, select, onAnswered } = useSelection();
  const { shown, more } = usePaging(queue, index);
  const keys = hasKeyboard.value && shortcutsOn.value && queue.length > 0;
  const legend = keys && <KeyLegend />;
  const detail = id && (
    <Detail key={id} id={id} listed={queue[index]} expected={expected} onAnswered={onAnswered} />
  );

  if (opened && !(wide.value && queue.length)) {
    return (
      <Page title="Approval" back="#/">
        {detail}
        {legend}
      </Page>
    );
  }
  const rows = () => (
    <>
      <ul class="panel">
        {shown.map((approval) => (
          <QueueRow key={approval.id} approval={approval} current={approval.id === id} />
        ))}
      </ul>
      {more}
    </>
  );
  return (
    <Page title="Inbox" summary={summary()}>
      {!queue.length ? (
        <NothingWaiting />
      ) : wide.value ? (
        <Split list={rows()} item={id}>
          {detail}
        </Split>
      ) : (
        <>
          {shown.map((approval, position) => (
            <Card
              key={approval.id}
              approval={approval}
              position={position}
              selected={keys && approval.id === id}
              onChosen={select}
              onAnswered={onAnswered}
            />
          ))}
          {more}
        </>
      )}
      {legend}
    </Page>
  );
}
