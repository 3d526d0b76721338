import type { ComponentChildren } from 'preact';
import { label } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';

interface Props {
  message: string | null;
  onDismiss: () => void;
  /** A way to put it right. */
  children?: ComponentChildren;
}

/** A failure that would otherwise keep the conversation's room. */
export function Problem({ message, onDismiss, children }: Props) {
  if (!message) return null;
  const actions = (
    <>
      {children}
      <button type="button" class="text-button" aria-label="Dismiss" onClick={onDismiss}>
        <Icon name="cross" />
      </button>
    </>
  );
  return (
    <Notice tone="bad" icon="alert" role="alert" action={actions}>
      {label(message, 600)}
    </Notice>
  );
}
