import './side-by-side.css';
import type { Approval } from '../../../server-push-relay/protocol/approval.ts';
import { Countdown } from '../../approval/countdown.tsx';
import { Detail } from '../../approval/detail.tsx';
import { boxName, mayDecide } from '../../approval/lookups.ts';
import { describeRisk } from '../../approval/risks.tsx';
import { useStage } from '../../approval/use-stage.ts';
import { approvalHref } from '../../shell/route.ts';
import { label } from '../../text/words.ts';
import { Split } from '../../ui/page.tsx';
import { usePaging } from '../../ui/paging.tsx';
import { Row } from '../../ui/row.tsx';
import { shortcutsOn } from '../../ui/shortcuts.ts';
import { useListKeys } from '../../ui/use-list-keys.ts';

interface Props {
  queue: Approval[];
  chosen: string | null;
  onDismiss: (id: string) => void;
}

export function SideBySide({ queue, chosen, onDismiss }: Props) {
  const id = chosen ?? queue[0]?.id;
  const index = queue.findIndex((approval) => approval.id === id);
  const { shown, more } = usePaging(queue, index);
  useListKeys(queue, index, approvalHref);

  const list = (
    <>
      <ul class="panel">
        {shown.map((approval) => (
          <QueueRow key={approval.id} approval={approval} current={approval.id === id} />
        ))}
      </ul>
      {more}
      {shortcutsOn.value && <KeyLegend />}
    </>
  );
  return (
    <Split list={list}>
      {id && <Detail key={id} id={id} onDismiss={index < 0 ? undefined : onDismiss} />}
    </Split>
  );
}

function QueueRow({ approval, current }: { approval: Approval; current: boolean }) {
  const stage = useStage(approval);
  const waiting = stage.name === 'waiting';
  const [risk] = approval.risks;
  const { tone, icon } = waiting && risk ? describeRisk(risk) : stage;
  return (
    <Row
      tone={tone}
      icon={icon}
      title={label(approval.title)}
      href={approvalHref(approval.id)}
      current={current}
    >
      {boxName(approval.boxId)} · {waiting ? <Countdown approval={approval} /> : stage.headline}
    </Row>
  );
}

function KeyLegend() {
  return (
    <p class="key-legend hint">
      <span>
        <kbd>J</kbd> <kbd>K</kbd> move
      </span>
      {mayDecide.value && (
        <>
          <span>
            <kbd>Shift A</kbd> approve
          </span>
          <span>
            <kbd>Shift D</kbd> deny
          </span>
        </>
      )}
    </p>
  );
}
