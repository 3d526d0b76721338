import { say } from '../shell/toast.tsx';

/** Someone whose field is taken away, as when its question changes, types on for a while. */
const TYPING_PAUSE_MS = 2000;

const FIELDS = 'textarea, select, input:not([type=radio], [type=checkbox])';

export const COMMAND_KEY = /Mac|iPhone|iPad/.test(navigator.platform) ? 'Cmd' : 'Ctrl';

export const inField = ({ target }: Event) => target instanceof Element && target.matches(FIELDS);

/** Ctrl or Cmd with `key`, which no layout types with. Windows reports AltGr as Ctrl with Alt. */
export const isChord = (press: KeyboardEvent, key: string) =>
  press.key === key &&
  (press.ctrlKey || press.metaKey) &&
  !(press.altKey || press.shiftKey || press.getModifierState('AltGraph') || press.isComposing);

function writesText({ key, ctrlKey, altKey, metaKey, isComposing }: KeyboardEvent) {
  if (isComposing || key === 'Dead' || key === 'Process') return true;
  // A key that writes nothing has a name, such as `Enter` or `F5`.
  return !/^[A-Z]\w+$/.test(key) && !metaKey && (!ctrlKey || altKey);
}

/**
 * Someone who types with no field in focus is not looking, so no key of theirs is meant for the page: not a letter that
 * is a shortcut, not the space that would press a button, and not the chord with which they send or delete their words.
 * Such keys are dropped until Esc or a click.
 */
export function catchStrayTyping() {
  let isAstray = false;
  let typedInFieldAt = -Infinity;
  /** The first letters of a word can be shortcuts, and its space must not press the button in focus. */
  let followsShortcut = false;

  function stopTyping() {
    isAstray = followsShortcut = false;
    typedInFieldAt = -Infinity;
  }

  function goAstray() {
    isAstray = true;
    say('Ignored. No field has the focus. Click one, or press Esc to use the shortcuts again.');
  }

  function beforeShortcuts(press: KeyboardEvent) {
    const { key, target, timeStamp } = press;
    if (key === 'Escape' || (key === 'Tab' && !isAstray)) return stopTyping();
    if (inField(press)) {
      if (!writesText(press)) return;
      stopTyping();
      typedInFieldAt = timeStamp;
      return;
    }
    const presses = key === 'Enter' || key === ' ';
    if (!presses && !writesText(press) && !isChord(press, 'Backspace')) return;
    const onButton = presses && !isChord(press, key) && target instanceof HTMLButtonElement;
    // A held key would press whatever gets the focus next.
    if (onButton && press.repeat) press.preventDefault();
    if (isAstray || timeStamp - typedInFieldAt < TYPING_PAUSE_MS || (onButton && followsShortcut)) {
      press.preventDefault();
      press.stopPropagation();
      goAstray();
    }
  }

  function afterShortcuts(press: KeyboardEvent) {
    if (inField(press) || !writesText(press) || press.key === ' ') return;
    if (press.defaultPrevented) followsShortcut = true;
    else goAstray();
  }

  addEventListener('keydown', beforeShortcuts, { capture: true });
  addEventListener('keydown', afterShortcuts);
  addEventListener('paste', (paste) => inField(paste) || goAstray());
  addEventListener('pointerdown', stopTyping, { capture: true });
}
