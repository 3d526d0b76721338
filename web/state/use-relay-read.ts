import { useEffect, useState } from 'preact/hooks';
import { useTask } from '../ui/use-task.ts';
import { callRelay } from './actions.ts';
import { link } from './cache.ts';

/** Reads something that is not cached: now, when the connection returns, and when `cause` changes. */
export function useRelayRead<T>(path: string, cause?: unknown) {
  const [reply, setReply] = useState<T | null>(null);
  const { run, failure } = useTask();
  const reload = () => run(async () => setReply(await callRelay<T>('GET', path)));
  useEffect(() => void reload(), [path, cause, link.value.status === 'offline']);
  return { reply, failure, reload };
}
