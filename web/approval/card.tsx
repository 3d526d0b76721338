import './card.css';
import { useId, useRef } from 'preact/hooks';
import type { Approval } from '../../server-push-relay/protocol/approval.ts';
import { isOpen } from '../../server-push-relay/protocol/outcome.ts';
import { visibleLine } from '../../server-push-relay/protocol/text.ts';
import { label } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';
import { useTapGuard } from '../ui/use-tap-guard.ts';
import { Answer } from './answer.tsx';
import { Countdown } from './countdown.tsx';
import { excerptOf } from './excerpt.ts';
import { boxName } from './lookups.ts';
import { Preview } from './preview.tsx';
import { Risks } from './risks.tsx';
import { RedirectLink, SessionLink } from './session-links.tsx';
import { SpendLead } from './spend.tsx';
import { noteOn, useStage } from './use-stage.ts';
import { WholeText } from './whole-text.tsx';

interface Props {
  approval: Approval;
  /** Its place in a list, which can change without the list changing size. */
  position?: number;
  /** The only card on screen, and so the one that the keyboard answers. */
  alone?: boolean;
  onDismiss?: (id: string) => void;
}

export function Card({ approval, position, alone = false, onDismiss }: Props) {
  const { id, digest, status, spend } = approval;
  const element = useRef<HTMLElement>(null);
  const titleId = useId();
  const stage = useStage(approval);
  const guarded = useTapGuard(element, [id, digest, position, stage.name].join());
  const { title, text, preview, shortened, hasMore } = excerptOf(approval);
  const askedAgain = status === 'pending' ? new Set([approval.reason, noteOn(id)]) : [];

  return (
    <article ref={element} class="card panel" aria-labelledby={titleId} data-stage={stage.name} tabIndex={-1}>
      {spend ? (
        <SpendLead approval={approval} spend={spend} titleId={titleId} />
      ) : (
        <h2 id={titleId}>{visibleLine(title)}</h2>
      )}
      <Risks risks={approval.risks} />
      <Preview text={text} lines={preview} />
      {approval.omitted && (
        <Notice tone="warn" icon="hidden">
          {label(approval.omitted, 400)}
        </Notice>
      )}
      {hasMore && <WholeText key={digest} approval={approval} shortened={shortened} />}
      {[...askedAgain].map(
        (why) =>
          why && (
            <Notice key={why} tone="info" icon="info" role="status">
              {label(why, 400)}
            </Notice>
          ),
      )}
      <p class="card-origin hint">
        <span>
          <Icon name="box" size={15} /> {boxName(approval.boxId)}
        </span>
        <SessionLink approval={approval} />
        <Countdown approval={approval} />
      </p>
      <Answer
        approval={approval}
        stage={stage}
        guarded={guarded}
        keyboard={alone}
        onDismiss={onDismiss && !isOpen(approval) ? () => onDismiss(id) : undefined}
      />
      <RedirectLink approval={approval} waiting={stage.name === 'waiting'} />
    </article>
  );
}
