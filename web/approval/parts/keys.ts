import { useLayoutEffect } from 'preact/hooks';
import { say } from '../../shell/toast.tsx';
import { shortcutsOn } from '../../ui/shortcuts.ts';
import type { PartsProps } from '../composed.ts';

const TYPING_PAUSE_MS = 2000;

/** Someone whose field is taken away, as when its question changes, types on for a while. Those are no shortcuts. */
export function catchStrayTyping() {
  let field: Element | null = null;
  let typedAt = 0;
  const onKey = (press: KeyboardEvent) => {
    const { target, timeStamp } = press;
    const lostField = field && !field.isConnected && target === document.body;
    if (lostField && timeStamp - typedAt < TYPING_PAUSE_MS) press.stopImmediatePropagation();
    else field = target instanceof HTMLTextAreaElement ? target : null;
    typedAt = timeStamp;
  };
  addEventListener('keydown', onKey, { capture: true });
}

/** Ctrl or Cmd with Enter, in this card or while it is the selected one. */
export function useSendKey({ card, keyboard, asking, approval, allow }: PartsProps) {
  useLayoutEffect(() => {
    if (!asking) return;
    const onKey = (press: KeyboardEvent) => {
      if (press.key !== 'Enter' || !(press.ctrlKey || press.metaKey) || press.isComposing) return;
      const place = (press.target as Element).closest('article, dialog, a, input:not(.card *)');
      if (place ? place !== card.current : !(keyboard && shortcutsOn.peek())) return;
      press.preventDefault();
      // A note may as well say no as yes.
      approval.questions ? allow(press) : say('Ignored. Choose Approve or Deny.');
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
