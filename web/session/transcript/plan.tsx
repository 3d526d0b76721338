import './plan.css';
import type { TranscriptEntry } from '#protocol/transcript.ts';
import { label, lookUp } from '../../text/words.ts';
import { Icon } from '../../ui/icon.tsx';

const looks = {
  pending: { icon: 'clock', word: 'To do' },
  in_progress: { icon: 'send', word: 'Under way' },
  completed: { icon: 'check', word: 'Done' },
} as const;

export function Plan({ steps }: { steps: NonNullable<TranscriptEntry['steps']> }) {
  const done = steps.filter(({ status }) => status === 'completed').length;
  return (
    <div class="plan panel">
      <p class="hint">
        Plan · {done} of {steps.length} done
      </p>
      <ol>
        {steps.map(({ text, status }, index) => {
          const { icon, word } = lookUp<(typeof looks)[keyof typeof looks]>(looks, status) ?? looks.pending;
          return (
            <li key={index} data-status={status}>
              <Icon name={icon} size={16} />
              <span>
                <span class="unseen">{word}: </span>
                {label(text, 400)}
              </span>
            </li>
          );
        })}
      </ol>
    </div>
  );
}
