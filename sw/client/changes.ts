import { scoped } from './scope.ts';

/** Which records of the two large stores were written or deleted. The small stores are always read again. */
export interface ChangedKeys {
  approvals?: string[];
  sessions?: string[];
  /** True when the worker wrote a draft, which an open form has to read. */
  drafts?: boolean;
}

const CHANNEL = scoped('changes');
const announcer = new BroadcastChannel(CHANNEL);

/** With no keys, anything may have changed. */
export const announceChange = (changed?: ChangedKeys) => announcer.postMessage({ changed });

export function onCacheChange(listener: (changed?: ChangedKeys) => void) {
  // A channel does not hear itself, and the client may be running in this very page.
  new BroadcastChannel(CHANNEL).onmessage = ({ data }) => listener(data.changed);
}
