import * as z from 'zod/mini';
import { DetailFormat } from '#protocol/approval.ts';
import type { AskReply, AskRequest } from '#protocol/desk.ts';
import { orAfter } from '../../system/patience.ts';
import type { CallRelay } from '../../system/relay-link.ts';
import { askDesk } from '../ask-desk.ts';
import { sendNotice } from '../commands/notify.ts';
import { termsOf } from '../wait.ts';

const optional = <Schema extends z.ZodMiniType>(schema: Schema, meaning: string) =>
  z.optional(schema).check(z.describe(meaning));

const attachments = {
  detail: optional(z.string(), 'A longer body, such as a plan, a diff or a log'),
  format: optional(DetailFormat, 'How to draw the detail. The default is text'),
};

// Strict, so that a misspelt field is an error and not a question asked without it.
export const AskInput = z.strictObject({
  question: z.string().check(z.describe('Short, and clear to someone who has not seen this conversation')),
  ...attachments,
  choices: optional(
    z.array(z.string()),
    'Options to pick from. Without these or text, the answer is yes or no',
  ),
  multiple: optional(z.boolean(), 'Let several choices be picked'),
  text: optional(z.boolean(), 'Take an answer in words'),
  timeout: optional(z.number().check(z.positive()), 'Seconds to wait. The default is no limit'),
});

export const AskOutput = z.object({
  status: z.enum(['approved', 'answered', 'denied', 'unanswered']),
  answeredBy: z.nullable(z.string()),
  choices: z.array(z.string()),
  text: z.nullable(z.string()),
  note: z.nullable(z.string()),
});

export const NotifyInput = z.strictObject({
  text: z.string().check(z.describe('What the notification says')),
  ...attachments,
});

type Attached = Pick<AskRequest, 'detail' | 'format'>;

/** Models fill in fields that they have no use for. */
const attached = ({ detail, format }: Attached): Attached => (detail?.trim() ? { detail, format } : {});

function outputOf(reply: AskReply | undefined): z.infer<typeof AskOutput> {
  if (reply?.status !== 'approved' && reply?.status !== 'denied')
    return { status: 'unanswered', answeredBy: null, choices: [], text: null, note: null };
  const { status, answeredBy, choices, text, note, answers } = reply;
  return {
    status: status === 'approved' && answers.length > 0 ? 'answered' : status,
    answeredBy,
    choices,
    text,
    note,
  };
}

export async function ask(relay: CallRelay, input: z.infer<typeof AskInput>, cancelled: AbortSignal) {
  const { question, choices, multiple, text, timeout } = input;
  const request = {
    question,
    ...attached(input),
    ...(choices?.length ? { choices, multiple } : {}),
    text: text || undefined,
  };
  return outputOf(await askDesk(relay, () => request, termsOf(orAfter(cancelled, timeout), timeout)));
}

export const notify = (relay: CallRelay, input: z.infer<typeof NotifyInput>, cancelled: AbortSignal) =>
  sendNotice(relay, { text: input.text, ...attached(input) }, cancelled);
