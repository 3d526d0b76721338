import { useState } from 'preact/hooks';
import type { Session } from '#protocol/session.ts';
import { describeFailure } from '../../../sw/client/errors.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { describeUse } from './limits.ts';

type Send = (consent: { overBudget?: true }) => Promise<unknown>;

/**
 * Sends a prompt and, if the relay refuses it as over budget, asks whether to send it all the same.
 * `question` holds a form, so it goes beside the caller's form and not in it.
 */
export function useOverBudget(session: Session | undefined, remark?: string) {
  const [refused, setRefused] = useState<{ send: Send } | null>(null);
  const close = () => setRefused(null);

  const sendOrAsk = (send: Send) =>
    send({}).catch((error) => {
      if (describeFailure(error).code !== 'over_budget') throw error;
      setRefused({ send });
    });

  const question = refused && (
    <Dialog
      title="Go over the budget?"
      no="Don’t send"
      yes="Send anyway"
      final
      task={() => refused.send({ overBudget: true }).then(close)}
      onClose={close}
    >
      <p>
        This session has passed its budget{session?.budget?.passed && `: ${describeUse(session.budget)}`}.{' '}
        {remark}
      </p>
      <p class="hint">Sending allows one more turn, whatever it costs. The budget stays as it is.</p>
    </Dialog>
  );
  return { sendOrAsk, question };
}
