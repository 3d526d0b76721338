import type { AskReply, AskRequest } from '#protocol/desk.ts';
import { NodError } from '#protocol/errors.ts';
import { lastMoment } from './patience.ts';
import type { CallRelay } from './relay-link.ts';

const TOO_OLD =
  'That relay is too old for a detail, link, risk, choice or text, and would leave it out. Update it.';

const isPlain = ({ detail, link, risks, choices, text, questions }: AskRequest) =>
  [detail, link, risks, choices, text, questions].every((part) => part === undefined);

/** A link on which a repeated question is sent whole only until the relay has it, and is never asked in part. */
export function askingLink(relay: CallRelay): CallRelay {
  let filedKey: string | undefined;

  async function ask(request: AskRequest, options: Parameters<CallRelay>[3]): Promise<AskReply> {
    const { key, task, waitSeconds } = request;
    if (key !== undefined && key === filedKey) {
      try {
        return await relay<AskReply>('POST', '/agent/wait', { key, task, waitSeconds }, options);
      } catch (error) {
        if (!(error instanceof NodError && error.code === 'not_found')) throw error;
      }
    }
    const reply = await relay<AskReply>('POST', '/agent/ask', request, options);
    if (!reply.answers) {
      await relay('POST', '/agent/withdraw', { key, task }, { signal: lastMoment() }).catch(() => {});
      throw new NodError('unsupported', TOO_OLD);
    }
    filedKey = key;
    return reply;
  }

  return <Result>(...call: Parameters<CallRelay>) => {
    const [, path, body, options] = call;
    if (path !== '/agent/ask' || isPlain(body as AskRequest)) return relay<Result>(...call);
    return ask(body as AskRequest, options) as Promise<Result>;
  };
}
