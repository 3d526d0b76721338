import { useState } from 'preact/hooks';
import { TaskButton } from '../../ui/task-button.tsx';

interface Props {
  verb: 'Revoke' | 'Remove';
  name: string;
  task: () => Promise<unknown>;
}

/** Keep takes the place of the first button, so that a double tap changes nothing. */
export function ConfirmRemoval({ verb, name, task }: Props) {
  const [confirming, setConfirming] = useState(false);
  const word = confirming ? 'Keep' : verb;
  return (
    <>
      {confirming && (
        <TaskButton task={task} variant="small danger">
          Yes, {verb.toLowerCase()}
        </TaskButton>
      )}
      <button
        type="button"
        class="button small"
        aria-label={`${word} ${name}`}
        onClick={() => setConfirming(!confirming)}
      >
        {word}
      </button>
    </>
  );
}
