import './message.css';
import type { ComponentChildren } from 'preact';
import { Prose } from '../../text/prose.tsx';
import { Markdown } from '../markdown/markdown.tsx';

interface Props {
  from: 'user' | 'assistant';
  text: string;
  /** A remark under the text. */
  children?: ComponentChildren;
}

export function Message({ from, text, children }: Props) {
  return (
    <div class="message" data-from={from}>
      <span class="unseen">{from === 'user' ? 'Prompt: ' : 'Agent: '}</span>
      {from === 'user' ? (
        <p class="message-text">
          <Prose text={text} />
        </p>
      ) : (
        <Markdown text={text} />
      )}
      {children}
    </div>
  );
}
