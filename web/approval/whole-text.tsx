import { useState } from 'preact/hooks';
import type { Approval, ApprovalReply } from '../../server-push-relay/protocol/approval.ts';
import { callRelay } from '../state/actions.ts';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { useTask } from '../ui/use-task.ts';
import { excerptOf } from './excerpt.ts';
import { Preview } from './preview.tsx';

export function WholeText({ approval, shortened }: { approval: Approval; shortened: boolean }) {
  const [open, setOpen] = useState(false);
  const [fetched, setFetched] = useState<Approval | null>(null);
  const { run, busy, failure } = useTask();

  async function fetchRest() {
    const reply = await callRelay<ApprovalReply>('GET', `api/approvals/${encodeURIComponent(approval.id)}`);
    if (reply.approval.digest !== approval.digest) throw new Error('The request has changed.');
    setFetched(reply.approval);
  }

  function toggle() {
    setOpen(!open);
    if (!open && approval.detailTruncated && !fetched) run(fetchRest);
  }

  return (
    <>
      <div class="whole-text-bar">
        <button type="button" class="text-button" aria-expanded={open} onClick={toggle}>
          {open ? 'Hide' : 'Show'} the whole text <Icon name="down" size={16} />
        </button>
        {shortened && !open && (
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
      {open && <Failure message={failure && `This is only the start. ${failure} Show it again to retry.`} />}
      {open && <Everything approval={fetched ?? approval} />}
    </>
  );
}

function Everything({ approval }: { approval: Approval }) {
  const { title, subject, detail, preview } = approval;
  const shown = excerptOf(approval);
  const parts = [shown.title !== title && title, subject].filter((part) => part && !detail.includes(part));
  const previewWasCut = preview.some((line, index) => line !== shown.preview[index]);
  return <Preview text={[...parts, detail].join('\n\n')} lines={previewWasCut ? preview : []} />;
}
