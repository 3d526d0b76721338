import * as z from 'zod/mini';
import { Answer, Question } from './answer.ts';
import { ApprovalContent, Risk } from './approval.ts';
import { typedText } from './fields.ts';
import { limits } from './limits.ts';

/** The agents whose own terminal can hand its prompts to Nod. Each has a box, from its first use. */
export const TerminalAgent = z.enum(['claude', 'codex', 'opencode']);
export type TerminalAgent = z.infer<typeof TerminalAgent>;

const name = typedText(limits.keyChars);
const words = z.string().check(z.maxLength(limits.entryChars));
const waitSeconds = z.optional(z.number().check(z.nonnegative()));

export const TerminalSession = z.object({
  agent: TerminalAgent,
  /** The agent's own id for it. */
  id: name,
  host: z.optional(typedText(255)),
  /** The workspace, which is what a rule for edits covers. */
  folder: z.optional(typedText(4096)),
});
export type TerminalSession = z.infer<typeof TerminalSession>;

const OfSession = z.object({
  session: TerminalSession,
  /** When it happened, on the caller's clock. Hooks run side by side, so they can arrive out of order. */
  at: z.number(),
});

/** Made up by the caller, once per prompt. An answer goes only to whoever gives its key. */
const Keyed = z.object({ agent: TerminalAgent, key: name });

const text = (most: number) => z.string().check(z.maxLength(most));
const list = <Item extends z.ZodMiniType>(item: Item, most: number) => z.array(item).check(z.maxLength(most));
const field = text(limits.inlineFieldChars);
const body = text(limits.promptDetailChars);

const AskedQuestion = z.extend(Question, {
  id: field,
  text: words,
  options: list(z.object({ id: field, label: field, description: z.optional(words) }), limits.inlineItems),
});

const AskedContent = z.extend(
  z.omit(ApprovalContent, { spend: true, asker: true, link: true, grants: true }),
  {
    title: field,
    subject: z.nullable(body),
    detail: body,
    preview: list(body, limits.inlineItems),
    omitted: z.nullable(words),
    risks: list(Risk, limits.inlineItems),
    tool: z.nullable(field),
    questions: z.optional(list(AskedQuestion, limits.optionsPerQuestion)),
  },
);

export const TerminalAsk = z.extend(OfSession, {
  key: name,
  content: AskedContent,
  /** What it does, where the caller knows that well enough for a rule to cover it. */
  act: z.optional(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('command'), onlyLooks: z.optional(z.boolean()) }),
      z.object({ kind: z.literal('edit'), paths: list(field, limits.commandWords) }),
    ]),
  ),
  /** What the content's relative paths start from, where that is not the workspace. */
  folder: z.optional(z.string().check(z.maxLength(4096))),
  /** The same for the same tool and input. A `ran` event names it. */
  call: z.optional(name),
  /** True when a terminal shows this prompt too, so that its push waits. */
  alsoInTerminal: z.optional(z.boolean()),
});
export type TerminalAsk = z.infer<typeof TerminalAsk>;

export const TerminalWait = z.extend(Keyed, { waitSeconds });
export type TerminalWait = z.infer<typeof TerminalWait>;

/** With an `answer`, hand it to the agent and then settle. With neither that nor `pending`, the prompt is over. */
export const TerminalReply = z.object({ pending: z.boolean(), answer: z.optional(Answer) });
export type TerminalReply = z.infer<typeof TerminalReply>;

/** `taken`: the agent has the answer from Nod. `approved` and `denied`: the terminal's answer came first. */
export const PromptEnd = z.object({
  result: z.enum(['taken', 'approved', 'denied', 'withdrawn']),
  reason: z.optional(typedText(500)),
});
export type PromptEnd = z.infer<typeof PromptEnd>;

export const TerminalSettle = z.extend(Keyed, PromptEnd.shape);
export type TerminalSettle = z.infer<typeof TerminalSettle>;

export const TerminalEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('opened'), title: z.optional(words) }),
  /** A turn began, with this prompt. With `earlier`, it began before its caller did, and may have been reported. */
  z.object({ type: z.literal('began'), text: words, earlier: z.optional(z.boolean()) }),
  /** A call has run, so a prompt for it was answered. */
  z.object({ type: z.literal('ran'), call: name }),
  /** It waits for something that only the terminal can answer. */
  z.object({ type: z.literal('stuck'), text: words }),
  /** The turn is over. `answer` is the agent's last message. */
  z.object({
    type: z.literal('ended'),
    status: z.enum(['answered', 'cancelled', 'failed', 'ended']),
    answer: z.optional(words),
    note: z.optional(words),
  }),
  z.object({ type: z.literal('closed') }),
]);
export type TerminalEvent = z.infer<typeof TerminalEvent>;

export const TerminalReport = z.extend(OfSession, { event: TerminalEvent });
export type TerminalReport = z.infer<typeof TerminalReport>;

/** What a person tells a session to do. Only Codex's bridge asks for these. */
export const TerminalOrder = z.discriminatedUnion('type', [
  z.object({ type: z.literal('prompt'), text: z.string() }),
  z.object({ type: z.literal('cancel') }),
]);
export type TerminalOrder = z.infer<typeof TerminalOrder>;

export const TerminalListen = z.object({ session: TerminalSession, waitSeconds });

export const TerminalOrders = z.object({ next: z.optional(z.object({ key: name, order: TerminalOrder })) });
export type TerminalOrders = z.infer<typeof TerminalOrders>;

export const OrderProblem = z.object({ message: typedText(500), mayHaveActed: z.boolean() });
export type OrderProblem = z.infer<typeof OrderProblem>;

export const TerminalConfirm = z.object({
  session: TerminalSession,
  key: name,
  problem: z.optional(OrderProblem),
});
