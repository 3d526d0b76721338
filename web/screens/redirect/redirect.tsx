import type { Approval } from '../../../server-push-relay/protocol/approval.ts';
import { sessionKey } from '../../../server-push-relay/protocol/keys.ts';
import type { RedirectReply } from '../../../server-push-relay/protocol/session.ts';
import { titleOf } from '../../approval/body.tsx';
import { findSession, mayRedirect } from '../../approval/lookups.ts';
import { useStage } from '../../approval/use-stage.ts';
import { useOverBudget } from '../../session/budget/use-over-budget.tsx';
import { goToSession } from '../../session/go-to.ts';
import { approvalHref, route, sessionHref } from '../../shell/route.ts';
import { approvals } from '../../state/cache.ts';
import { useDraft } from '../../state/use-draft.ts';
import { Empty } from '../../ui/empty.tsx';
import { Field, NeedsConnection, useSubmit } from '../../ui/form.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { Page } from '../../ui/page.tsx';

/** A screen of its own, because a denied card leaves the inbox and would take a refusal's message with it. */
export function Redirect() {
  const approval = approvals.value.find(({ id }) => id === route.value.item);
  return (
    <Page
      title="Deny and tell it what to do instead"
      back={approval?.status === 'pending' ? approvalHref(approval.id) : '#/'}
    >
      {approval?.sessionId && mayRedirect(approval) ? (
        <RedirectForm key={approval.id} approval={approval} sessionId={approval.sessionId} />
      ) : (
        <Empty look={{ tone: 'neutral', icon: 'info' }} title="Nothing to deny here">
          <a class="button" href="#/">
            See what is waiting
          </a>
        </Empty>
      )}
    </Page>
  );
}

function RedirectForm({ approval, sessionId }: { approval: Approval; sessionId: string }) {
  const { id, boxId, digest } = approval;
  // The session's own draft: if the denial stands and the prompt does not, the text is waiting there.
  const draft = useDraft(sessionKey(boxId, sessionId));
  const text = draft.text('text');
  const stage = useStage(approval);
  const path = `api/approvals/${encodeURIComponent(id)}/redirect`;
  const { sendOrAsk, question } = useOverBudget(
    findSession(boxId, sessionId),
    'Your denial stands, but your instruction has not been sent.',
  );
  const { onSubmit, failure, button } = useSubmit(() =>
    sendOrAsk((consent) => goToSession(draft.send<RedirectReply>(path, { text, digest, ...consent }))),
  );
  const waiting = stage.name === 'waiting';

  return (
    <>
      <form class="card form panel" onSubmit={onSubmit}>
        <h2>Deny: {titleOf(approval, 200)}</h2>
        <Field
          name="What should it do instead?"
          lines={4}
          value={text}
          onChange={(typed) => draft.edit({ text: typed })}
          required
        />
        {!waiting && <Notice tone={stage.tone} icon={stage.icon} title={stage.headline} role="status" />}
        <Failure message={failure} />
        {waiting || draft.attemptedPath() === path ? (
          <button type="submit" class="button primary" {...button}>
            Deny and send
          </button>
        ) : (
          <a class="button" href={sessionHref({ boxId, id: sessionId })}>
            Continue in the session
          </a>
        )}
        <NeedsConnection />
      </form>
      {question}
    </>
  );
}
