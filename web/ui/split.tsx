import './split.css';
import type { ComponentChildren } from 'preact';

interface SplitProps {
  list: ComponentChildren;
  /** Names the chosen item, so that the next one is shown from its top. */
  item?: string | null;
  children: ComponentChildren;
}

/** A list beside the item chosen from it, each with its own scroll. */
export function Split({ list, item, children }: SplitProps) {
  return (
    <div class="split">
      <div class="stack">{list}</div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can only scroll what it can focus */}
      <section key={item} class="stack" aria-label="Details" tabIndex={0}>
        {children}
      </section>
    </div>
  );
}
