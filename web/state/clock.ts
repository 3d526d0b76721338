import { computed, signal } from '@preact/signals';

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
