import type { ComponentProps } from 'preact';
import { useRef } from 'preact/hooks';
import { Notice } from '../ui/notice.tsx';
import { TaskButton } from '../ui/task-button.tsx';
import { working } from '../ui/use-stillness.ts';

/** One that comes while someone is working has only the heading's room, so it keeps to two lines until then. */
export function Banner(notice: ComponentProps<typeof Notice>) {
  const late = useRef(true);
  late.current &&= working.value;
  return (
    <div class={late.current ? 'two-lines' : undefined}>
      <Notice {...notice} />
    </div>
  );
}

export const Action = ({ task, name }: { task: () => unknown; name: string }) => (
  <TaskButton task={task} variant="small">
    {name}
  </TaskButton>
);
