import { signal } from '@preact/signals';
import { route } from '../shell/route.ts';
import { isInSavedDraft } from './use-draft.ts';

/** Longer than a pause for thought. */
const REST_MS = 60_000;
const SIGNS_OF_USE = ['pointerdown', 'pointermove', 'touchmove', 'wheel', 'keydown', 'beforeinput', 'click'];

/** From a touch or a key until the page has been left alone or hidden. False at launch. */
export const inUse = signal(false);

let wasEverUsed = false;
const usedFields = new Set<HTMLInputElement | HTMLTextAreaElement>();

const isUnsaved = ({ isConnected, type, value }: HTMLInputElement | HTMLTextAreaElement) =>
  isConnected && (type === 'file' || (!!value && !isInSavedDraft(value)));

/** Whether the page holds anything that no draft does. Settings shows codes and tokens only once. */
export const reloadWouldLoseWork = () =>
  !!document.querySelector('dialog[open], :active') ||
  (wasEverUsed && route.peek().screen === 'settings') ||
  [...usedFields].some(isUnsaved);

function noteField({ target }: Event) {
  for (const field of usedFields) if (!field.isConnected) usedFields.delete(field);
  if (!(target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement)) return;
  if (!['radio', 'checkbox'].includes(target.type)) usedFields.add(target);
}

export function watchUse() {
  let timer: ReturnType<typeof setTimeout>;
  const rest = () => (inUse.value = false);
  function use() {
    inUse.value = wasEverUsed = true;
    clearTimeout(timer);
    timer = setTimeout(rest, REST_MS);
  }
  const options = { capture: true, passive: true };
  for (const sign of SIGNS_OF_USE) addEventListener(sign, use, options);
  // A click counts because a phone hides the page while a file is chosen.
  for (const sign of ['input', 'click']) addEventListener(sign, noteField, options);
  document.addEventListener('visibilitychange', () => (document.hidden ? rest() : use()));
}
