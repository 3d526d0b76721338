import '../../styles/keys.css';
import './key-legend.css';
import { mayDecide } from '../../state/lookups.ts';

export function KeyLegend() {
  return (
    <p class="key-legend hint">
      <span>
        <kbd>J</kbd> <kbd>K</kbd> move
      </span>
      {mayDecide.value && (
        <>
          <span>
            <kbd>Shift A</kbd> approve
          </span>
          <span>
            <kbd>Shift D</kbd> deny
          </span>
        </>
      )}
    </p>
  );
}
