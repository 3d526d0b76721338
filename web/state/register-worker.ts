import type { Signal } from '@preact/signals';
import { Workbox } from 'workbox-window';

/** Registers the worker, and says in `newerWorker` when another build comes after it. */
export function registerWorker(hasController: boolean, newerWorker: Signal<'waiting' | 'active' | null>) {
  const workbox = new Workbox('./sw.js');
  let controlled = hasController;
  workbox.addEventListener('waiting', () => {
    newerWorker.value = 'waiting';
  });
  workbox.addEventListener('controlling', () => {
    if (controlled || newerWorker.value) newerWorker.value = 'active';
    controlled = true;
  });
  return workbox.register({ immediate: true });
}
