import './tool-call.css';
import { useState } from 'preact/hooks';
import { visible } from '../../../server-push-relay/protocol/text.ts';
import type { TranscriptEntry } from '../../../server-push-relay/protocol/transcript.ts';
import { label } from '../../text/words.ts';
import { Icon } from '../../ui/icon.tsx';
import type { Look } from '../../ui/look.ts';
import { Truncated } from './truncated.tsx';

function outcomeOf(result?: TranscriptEntry): Look & { word: string } {
  if (!result) return { tone: 'neutral', icon: 'hourglass', word: 'No result' };
  if (result.ok === false) return { tone: 'bad', icon: 'cross', word: 'Failed' };
  return result.ok
    ? { tone: 'good', icon: 'check', word: 'Done' }
    : { tone: 'neutral', icon: 'info', word: 'Returned' };
}

/** The line breaks of indented JSON mean nothing, unlike those of a command. */
const unindented = (text: string) => (/^[{[]\n/.test(text) ? text.replace(/\n */g, ' ') : text);

function Part({ title, entry }: { title: string; entry?: TranscriptEntry }) {
  if (!entry) return null;
  return (
    <div class="tool-call-part">
      <strong>{title}</strong>
      {entry.text ? <pre>{visible(entry.text)}</pre> : <p class="hint">Empty</p>}
      <Truncated entry={entry} />
    </div>
  );
}

export function ToolCall({ call, result }: { call?: TranscriptEntry; result?: TranscriptEntry }) {
  const [open, setOpen] = useState(false);
  const { tone, icon, word } = outcomeOf(result);
  return (
    <details class="tool-call" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="down" size={16} />
        <span class="tool-call-name">
          <strong>{label(call?.tool ?? result?.tool ?? 'Tool', 40)}</strong>{' '}
          <span>{label(unindented((call ?? result)?.text ?? ''), 120)}</span>
        </span>
        <span class="chip" data-tone={tone}>
          <Icon name={icon} size={13} /> {word}
        </span>
      </summary>
      {open && <Part title="Input" entry={call} />}
      {open && <Part title="Result" entry={result} />}
    </details>
  );
}
