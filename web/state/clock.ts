import { computed, signal } from '@preact/signals';

const JUMP_MS = 2000;

const deviceTime = signal(Date.now());

/** How far the relay's clock is ahead of this device's. */
export const clockOffset = signal(0);

/** The time on the relay's clock, which every deadline is written in. */
export const now = computed(() => deviceTime.value + clockOffset.value);

export function startClock() {
  const tick = () => {
    deviceTime.value = Date.now();
  };
  setInterval(tick, 1000);
  document.addEventListener('visibilitychange', tick);
}

/** Calls `onJump` when the clock was set, or the device slept: only the relay can tell which. */
export function onClockJump(onJump: () => void) {
  const drift = () => Date.now() - performance.now();
  let lastDrift = drift();
  deviceTime.subscribe(() => {
    if (Math.abs(drift() - lastDrift) > JUMP_MS) onJump();
    lastDrift = drift();
  });
}
