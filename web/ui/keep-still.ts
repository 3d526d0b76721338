import { effect } from '@preact/signals';
import { stillForMs, working } from './use-stillness.ts';

// Not `input`: a redraw between that and a field's own listener would undo what was pasted or dictated.
const SIGNS_OF_WORK = ['pointerdown', 'pointermove', 'touchmove', 'wheel', 'keydown', 'beforeinput', 'click'];

/** Fixes the height of everything marked `steady`, or lets it go. */
function setWorking(on: boolean) {
  const parts = [...document.querySelectorAll<HTMLElement>('.steady')];
  const heights = parts.map((part) => (on ? getComputedStyle(part).height : ''));
  parts.forEach((part, index) => {
    part.style.height = heights[index] ?? '';
  });
  working.value = on;
}

/** Follows whether the person is working, for as long as a screen asks to be kept still. */
export const keepStill = () =>
  effect(() => {
    const restMs = stillForMs.value;
    if (!restMs) return setWorking(false);
    let timer: ReturnType<typeof setTimeout>;
    const work = () => {
      setWorking(true);
      clearTimeout(timer);
      timer = setTimeout(rest, restMs);
    };
    // Whoever is writing on a card may stop to think.
    const rest = () => (document.querySelector('.card :read-write:focus') ? work() : setWorking(false));
    // Heights hold for one width. A phone also reports a resize when its address bar slides away.
    let width = innerWidth;
    const resize = () => {
      if (width !== innerWidth) setWorking(false);
      width = innerWidth;
    };
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    for (const sign of SIGNS_OF_WORK) addEventListener(sign, work, options);
    addEventListener('resize', resize, options);
    if (working.peek()) work();
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  });
