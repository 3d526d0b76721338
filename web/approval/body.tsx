import { useEffect, useState } from 'preact/hooks';
import type { Approval, ApprovalReply } from '../../server-push-relay/protocol/approval.ts';
import { clip, isProse, proseLine } from '../../server-push-relay/protocol/text.ts';
import { callRelay } from '../state/actions.ts';
import { directionOf, steady } from '../text/direction.ts';
import { drawn } from '../text/prose.tsx';
import { exactLabel, label } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { useTask } from '../ui/use-task.ts';
import { excerptOf, TITLE_CHARS, wholeOf } from './excerpt.ts';
import { Preview } from './preview.tsx';
import { LOADING, useReportUnreadable } from './use-unreadable.ts';

/** An approval's title, for a list row or inside a sentence. That of a spend holds no command. */
export const titleOf = (approval: Approval, chars?: number) =>
  (approval.spend || isProse(approval) ? label : exactLabel)(approval.title, chars);

/** The head of a card that is not about money. */
export function Heading({ approval, id }: { approval: Approval; id: string }) {
  if (!isProse(approval)) return <h2 id={id}>{exactLabel(approval.title, TITLE_CHARS)}</h2>;
  const title = proseLine(clip(approval.title, TITLE_CHARS));
  const dir = directionOf(title);
  return (
    <h2 id={id} dir={dir}>
      {drawn(steady(title, dir))}
    </h2>
  );
}

/** What is asked, what the box left out, and the way to the whole text. */
export const Body = ({ approval }: { approval: Approval }) => (
  <Version key={approval.digest} approval={approval} />
);

function Version({ approval }: { approval: Approval }) {
  const [open, setOpen] = useState(false);
  const [fetched, setFetched] = useState<Approval | null>(null);
  const { run, busy, failure } = useTask();
  const excerpt = excerptOf(approval);
  const { text, preview } = open ? wholeOf(fetched ?? approval) : excerpt;

  async function fetchRest() {
    const reply = await callRelay<ApprovalReply>('GET', `api/approvals/${encodeURIComponent(approval.id)}`);
    if (reply.approval.digest !== approval.digest) throw new Error('The request has changed.');
    setFetched(reply.approval);
  }

  useEffect(() => void (approval.detailTruncated && run(fetchRest)), []);
  useReportUnreadable(approval, approval.detailTruncated && !fetched ? (failure ?? LOADING) : null);

  function toggle() {
    setOpen(!open);
    if (!open && approval.detailTruncated && !fetched) run(fetchRest);
  }

  return (
    <>
      <Preview text={text} lines={preview} words={isProse(approval)} />
      {approval.omitted && (
        <Notice tone="warn" icon="hidden">
          {label(approval.omitted, 400)}
        </Notice>
      )}
      {excerpt.hasMore && (
        <div class="whole-text-bar">
          <button type="button" class="text-button" aria-expanded={open} onClick={toggle}>
            {open ? 'Hide' : 'Show'} the whole text <Icon name="down" size={16} />
          </button>
          {excerpt.shortened && !open && (
            <span class="chip" data-tone="warn">
              Shortened
            </span>
          )}
          {busy && (
            <span class="hint" role="status">
              Loading the rest…
            </span>
          )}
        </div>
      )}
      {open && <Failure message={failure && `This is only the start. ${failure} Show it again to retry.`} />}
    </>
  );
}
