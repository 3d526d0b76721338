import { useLayoutEffect } from 'preact/hooks';
import { hasKeyboard, shortcutsOn } from './shortcuts.ts';

/** Keys are written `j`, `Shift+j` or `Control+enter`, which is Cmd too. A key that types must never answer. */
export function useShortcuts(handlers: Record<string, (event: KeyboardEvent) => void>, active = true) {
  useLayoutEffect(() => {
    if (!active) return;
    const onKey = (event: KeyboardEvent) => {
      const typing =
        event.target instanceof Element &&
        event.target.closest('input:not(.option *), textarea, select, dialog');
      if (!shortcutsOn.peek() || typing || event.altKey) return;
      const control = event.ctrlKey || event.metaKey ? 'Control+' : '';
      const handler = handlers[`${control}${event.shiftKey ? 'Shift+' : ''}${event.key.toLowerCase()}`];
      if (!handler) return;
      // This tells `catchStrayTyping` that the letter was no typing.
      if (event.key.length === 1) event.preventDefault();
      handler(event);
      hasKeyboard.value = true;
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  });
}
