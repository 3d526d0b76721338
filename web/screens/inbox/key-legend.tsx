import '../../styles/keys.css';
import './key-legend.css';
import type { Approval } from '#protocol/approval.ts';
import { mayDecide } from '../../state/lookups.ts';
import { COMMAND_KEY } from '../../ui/typing.ts';

export function KeyLegend({ selected }: { selected?: Approval }) {
  const questions = selected?.questions;
  return (
    <p class="key-legend hint">
      <span>
        <kbd>J</kbd> <kbd>K</kbd> move
      </span>
      {mayDecide.value && (
        <>
          {questions?.some(({ freeText }) => freeText) && (
            <span>
              <kbd>Enter</kbd> write
            </span>
          )}
          <span>
            <kbd>{COMMAND_KEY} Enter</kbd> {questions ? 'send' : 'approve'}
          </span>
          <span>
            <kbd>{COMMAND_KEY} Backspace</kbd> deny
          </span>
        </>
      )}
    </p>
  );
}
