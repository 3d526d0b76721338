import type { Session, SessionReply } from '#protocol/session.ts';
import { sessionPath } from '../../sw/client/session-path.ts';
import { boxCan, isOwner } from '../state/lookups.ts';
import type { OpenDraft } from '../state/use-draft.ts';
import { lookUp } from '../text/words.ts';
import { Check, NeedsConnection, submitOnControlEnter, useSubmit } from '../ui/form.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAttachments } from './attachments/attachments.tsx';
import { useOverBudget } from './budget/use-over-budget.tsx';
import { goToSession } from './go-to.ts';
import { offers } from './standing.ts';

const wording = {
  prompt: { field: 'Next prompt', button: 'Send' },
  queue: { field: 'Next prompt', button: 'Queue' },
  steer: { field: 'Steer this turn', button: 'Steer' },
};

const whyNot: Record<string, string> = {
  needs_you: 'Answer its question first.',
  running: 'You can send this when the turn is over.',
};

export function Composer({ session, draft }: { session: Session; draft: OpenDraft }) {
  const text = draft.text('text');
  const urgent = draft.isOn('urgent');
  const pathOf = (action: string) => `${sessionPath(session)}/${action}`;
  const actions = ['steer', 'prompt'] as const;
  // A prompt whose reply was lost may be what made the session busy. Its retry must not turn into steering.
  const action =
    actions.find((name) => draft.attemptedPath() === pathOf(name)) ??
    actions.find((name) => offers(session, name));

  const attachments = useAttachments(session.boxId);
  const { sendOrAsk, question } = useOverBudget(session);
  const { onSubmit, failure, button } = useSubmit(async () => {
    if (!text.trim() && attachments.images()) throw new Error('Add a few words to go with the image.');
    if (!action || !text.trim()) return;
    const body = action === 'steer' ? { text, urgent } : { text, images: attachments.images() };
    await sendOrAsk((consent) =>
      goToSession(draft.send<SessionReply>(pathOf(action), { ...body, ...consent })).then(attachments.clear),
    );
  });

  const takesTextLater =
    session.kind === 'session' && session.state === 'running' && boxCan(session.boxId, 'prompt');
  if (!isOwner.value || !(action || text || takesTextLater)) return null;
  const waits = action === 'prompt' && session.state !== 'idle' && boxCan(session.boxId, 'queue');
  const words = wording[waits ? 'queue' : (action ?? 'prompt')];
  return (
    <>
      <form class="composer" onSubmit={onSubmit} onPaste={attachments.onPaste}>
        <Failure message={failure} />
        {attachments.list}
        <div class="composer-line">
          {attachments.button}
          <textarea
            class="input"
            rows={1}
            aria-label={words.field}
            placeholder={words.field}
            value={text}
            onInput={(event) => draft.edit({ text: event.currentTarget.value })}
            onKeyDown={submitOnControlEnter}
          />
          <button type="submit" class="button primary" {...button} disabled={button.disabled || !action}>
            {words.button}
          </button>
        </div>
        {action === 'steer' && (
          <Check name="Urgent" on={urgent} onChange={(on) => draft.edit({ urgent: on })}>
            also drops its next tool call.
          </Check>
        )}
        {action ? (
          <NeedsConnection />
        ) : (
          <p class="hint">{lookUp(whyNot, session.state) ?? 'It takes no prompts now.'}</p>
        )}
      </form>
      {question}
    </>
  );
}
