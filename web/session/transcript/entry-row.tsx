import { useMemo } from 'preact/hooks';
import { Prose } from '../../text/prose.tsx';
import { Notice } from '../../ui/notice.tsx';
import type { Folded } from './fold.ts';
import { Message } from './message.tsx';
import { Plan } from './plan.tsx';
import { ToolCall, Truncated } from './tool-call.tsx';

const remarks = {
  wait: { tone: 'warn', icon: 'hourglass', title: 'Stopped for approval' },
  error: { tone: 'bad', icon: 'alert', title: 'Error' },
  note: { tone: 'neutral', icon: 'info' },
} as const;

type Props = Folded & { inOpenTurn: boolean };

function contentOf({ entry, result, note, inOpenTurn }: Props) {
  switch (entry.type) {
    case 'user':
    case 'assistant':
      return (
        <Message from={entry.type} text={entry.text}>
          <Truncated entry={entry} />
        </Message>
      );
    case 'call':
      return <ToolCall call={entry} result={result} note={note} inOpenTurn={inOpenTurn} />;
    case 'plan':
      return <Plan steps={entry.steps ?? []} />;
    case 'result':
      return <ToolCall result={entry} />;
    default:
      return (
        <Notice {...remarks[entry.type]}>
          <Prose text={entry.text} />
          <Truncated entry={entry} />
        </Notice>
      );
  }
}

export function EntryRow(row: Props) {
  const { entry, result, note, inOpenTurn } = row;
  // By value, because every read of the cache makes new objects of the same entries.
  return useMemo(
    () => <li>{contentOf(row)}</li>,
    [entry.id, entry.text, result?.id, result?.text, note?.id, inOpenTurn],
  );
}
