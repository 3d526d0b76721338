import type { Approval } from '../../../server-push-relay/protocol/approval.ts';
import { isOpen } from '../../../server-push-relay/protocol/outcome.ts';
import { Detail } from '../../approval/detail.tsx';
import { boxName } from '../../approval/lookups.ts';
import { useStage } from '../../approval/use-stage.ts';
import { historyHref, route } from '../../shell/route.ts';
import { approvals } from '../../state/cache.ts';
import { now } from '../../state/clock.ts';
import { calendarDay, clockTime } from '../../text/time.ts';
import { label } from '../../text/words.ts';
import { Empty } from '../../ui/empty.tsx';
import { Page, Section, Split } from '../../ui/page.tsx';
import { usePaging } from '../../ui/paging.tsx';
import { Row } from '../../ui/row.tsx';
import { useListKeys } from '../../ui/use-list-keys.ts';
import { wide } from '../../ui/viewport.ts';

const endOf = (approval: Approval) => approval.settledAt ?? approval.createdAt;

export function History() {
  const settled = approvals.value.filter((approval) => !isOpen(approval)).sort((a, b) => endOf(b) - endOf(a));
  const id = route.value.item ?? (wide.value ? settled[0]?.id : undefined);
  const index = settled.findIndex((approval) => approval.id === id);
  const { shown, more } = usePaging(settled, index);
  useListKeys(settled, index, historyHref);

  const detail = id && <Detail key={id} id={id} />;
  if (detail && !wide.value) {
    return (
      <Page title="History" back="#/history">
        {detail}
      </Page>
    );
  }
  const list = (
    <>
      <Days settled={shown} chosen={id} />
      {more}
    </>
  );
  return (
    <Page title="History">
      {detail ? <Split list={list}>{detail}</Split> : list}
      {!detail && !settled.length && (
        <Empty look={{ tone: 'neutral', icon: 'history' }} title="Nothing answered yet">
          <p>Answer something in the inbox and it is kept here, with who answered and when.</p>
        </Empty>
      )}
    </Page>
  );
}

function Days({ settled, chosen }: { settled: Approval[]; chosen?: string }) {
  const today = calendarDay(now.peek());
  const dayOf = (approval: Approval) => calendarDay(endOf(approval));
  return [...new Set(settled.map(dayOf))].map((day) => (
    <Section key={day} title={day === today ? 'Today' : day}>
      <ul class="panel">
        {settled
          .filter((approval) => dayOf(approval) === day)
          .map((approval) => (
            <HistoryRow key={approval.id} approval={approval} current={approval.id === chosen} />
          ))}
      </ul>
    </Section>
  ));
}

function HistoryRow({ approval, current }: { approval: Approval; current: boolean }) {
  const { tone, icon, headline } = useStage(approval);
  return (
    <Row
      tone={tone}
      icon={icon}
      title={label(approval.title)}
      href={historyHref(approval.id)}
      current={current}
    >
      {headline} · {boxName(approval.boxId)} · <time>{clockTime(endOf(approval))}</time>
    </Row>
  );
}
