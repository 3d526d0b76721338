import type { ComponentChildren } from 'preact';
import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { isProse } from '../../server-push-relay/protocol/text.ts';
import { label } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';
import { excerptOf, wholeOf } from './excerpt.ts';
import { Preview } from './preview.tsx';

export interface Reading {
  approval: Approval;
  /** Whether the person has asked for the whole text. */
  open: boolean;
  toggle: () => void;
}

interface Props extends Reading {
  /** A body under the question, which opens with it. */
  body?: { view: ComponentChildren; hasMore: boolean; actions?: ComponentChildren };
}

/** An approval's own words: an excerpt, or all of them. */
export function Asked({ approval, open, toggle, body }: Props) {
  const excerpt = excerptOf(approval);
  const whole = open && excerpt.hasMore && wholeOf(approval);
  return (
    <>
      <Preview
        text={whole ? whole.text : excerpt.text}
        lines={whole ? whole.preview : excerpt.preview}
        words={isProse(approval)}
        whole={!!whole}
      />
      {body?.view}
      {approval.omitted && (
        <Notice tone="warn" icon="hidden">
          {label(approval.omitted, 400)}
        </Notice>
      )}
      {(excerpt.hasMore || body?.hasMore) && (
        <div class="whole-text-bar">
          <button type="button" class="text-button" aria-expanded={open} onClick={toggle}>
            {open ? 'Hide' : 'Show'} the whole text <Icon name="down" size={16} />
          </button>
          {excerpt.shortened && !open && (
            <span class="chip" data-tone="warn">
              Shortened
            </span>
          )}
          {body?.actions}
        </div>
      )}
    </>
  );
}
