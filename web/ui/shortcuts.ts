import { signal } from '@preact/signals';
import { useLayoutEffect } from 'preact/hooks';
import { withStorage } from '../state/local-storage.ts';

const STORAGE_KEY = 'nod.shortcuts';

/** WCAG 2.1.4 asks that letter shortcuts can be turned off, because speech input types letters. */
export const shortcutsOn = signal(withStorage((storage) => storage.getItem(STORAGE_KEY)) !== 'off');

/** Taken for granted beside a mouse. A touch screen has to prove it with a shortcut. */
export const hasKeyboard = signal(matchMedia('(pointer: fine)').matches);

export function setShortcuts(on: boolean) {
  shortcutsOn.value = on;
  localStorage.setItem(STORAGE_KEY, on ? 'on' : 'off');
}

/** Keys are written `j` or `Shift+a`. Shift is read apart from the letter, so Caps Lock cannot stand in. */
export function useShortcuts(handlers: Record<string, (event: KeyboardEvent) => void>, active = true) {
  useLayoutEffect(() => {
    if (!active) return;
    const onKey = (event: KeyboardEvent) => {
      const typing =
        event.target instanceof Element &&
        event.target.closest('input:not(.option *), textarea, select, dialog');
      if (!shortcutsOn.peek() || typing || event.ctrlKey || event.metaKey || event.altKey) return;
      const handler = handlers[`${event.shiftKey ? 'Shift+' : ''}${event.key.toLowerCase()}`];
      if (!handler) return;
      handler(event);
      hasKeyboard.value = true;
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  });
}
