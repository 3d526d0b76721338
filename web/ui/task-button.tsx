import type { ComponentChildren } from 'preact';
import { Failure } from './notice.tsx';
import { useTask } from './use-task.ts';

interface Props {
  task: () => unknown;
  variant?: 'primary' | 'small' | 'small danger';
  children: ComponentChildren;
}

/** A button that rests while its task runs, and says why if it fails. */
export function TaskButton({ task, variant, children }: Props) {
  const { run, busy, failure } = useTask();
  return (
    <>
      <button type="button" class={`button ${variant ?? ''}`} aria-disabled={busy} onClick={() => run(task)}>
        {children}
      </button>
      <Failure message={failure} />
    </>
  );
}
