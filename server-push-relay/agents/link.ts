import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '#protocol/answer.ts';
import type {
  PromptEnd,
  Standing,
  TerminalAsk,
  TerminalEvent,
  TerminalReply,
  TerminalSession,
} from '#protocol/terminal.ts';
import type { Why } from '#protocol/why.ts';
import type { Described } from '../boxes/acts/call.ts';
import type { CallRelay } from '../system/relay-link.ts';
import { HOLD_SECONDS, hasCode, Line, located, RECONNECT_MS } from './line.ts';

/** One thing that an agent in a terminal is waiting to be told. */
export interface Prompt {
  session: TerminalSession;
  /** Called again before an allow is applied, since the files may have changed. */
  describe(): Promise<Described>;
  /** Hands the answer to the agent. It says how the prompt ended if the agent did not take it. */
  apply(answer: Answer, shown: Described): Promise<PromptEnd | undefined>;
  call?: string;
  alsoInTerminal: boolean;
  /** Aborted, with a `PromptEnd` as its reason, when the prompt ends on the agent's side. */
  ended?: AbortSignal;
}

export interface LinkOptions {
  /** How long the relay gets for each reply. */
  patienceMs: number;
  /** True for a process that stays beside its agent, and so can wait for a relay that has yet to start. */
  stays?: boolean;
  /** True when the person agreed, on connecting, that conversations go to the relay. */
  conversation?: boolean;
  /** Where this machine keeps how sessions' files stood when they began. */
  dataDir?: string;
}

export const DEFAULT_PATIENCE_MS = 700;
const SLOW_LINK_CHARS_PER_MS = 100;

const CHANGED: PromptEnd = { result: 'withdrawn', reason: 'Its files changed, so it was asked again.' };

/** The agent's account of a call can grow while it waits, and changes nothing of what runs. */
const actOf = (described: Described) => JSON.stringify({ ...described, why: undefined });

/** How an agent's hook, plugin or bridge talks to the relay. Nothing here ever makes up an answer. */
export class AgentLink {
  readonly line: Line;
  readonly #options: LinkOptions;

  constructor(relay: CallRelay, options: LinkOptions) {
    this.line = new Line(relay, options.patienceMs);
    this.#options = options;
  }

  /** False when nothing of a conversation is sent, so that there is no need to read one. */
  get sharesConversation() {
    return !!this.#options.conversation;
  }

  get dataDir() {
    return this.#options.dataDir;
  }

  /** For a process that does not stay: it tries once. `at` is when it happened, which for a hook is when it began. */
  async report(
    session: TerminalSession,
    news: TerminalEvent | TerminalEvent[],
    at = Date.now(),
    now: Standing = {},
  ) {
    const { batchSize, outgoingEvent, outgoingStanding } = await import('./outgoing.ts');
    const shares = this.sharesConversation;
    const standing = outgoingStanding(now, shares);
    const events = [news].flat().flatMap((event) => outgoingEvent(event, at, shares) ?? []);
    do
      await this.line.post('report', {
        session: located(session),
        standing,
        events: events.splice(0, batchSize(events)),
      });
    while (events.length > 0);
  }

  /** Ends with the prompt. It throws when the relay cannot be asked, and the agent has then been told nothing. */
  async ask(prompt: Prompt, at = Date.now()) {
    const { session, call, ended } = prompt;
    let { alsoInTerminal } = prompt;
    let shown = await prompt.describe();
    while (!ended?.aborted) {
      const key = `${process.pid}-${Date.now()}-${Math.random().toString(36).slice(2)}`;
      // The agent has its answer whether or not the relay hears of it, and a silent caller's prompt lapses.
      const settle = (end: PromptEnd) => this.#settle(session, key, end).catch(() => {});
      const why = await this.#outgoingWhy(shown.why);
      const shipmentDiff = this.sharesConversation ? shown.shipmentDiff : undefined;
      const ask = { session: located(session), at, key, call, alsoInTerminal, ...shown, why, shipmentDiff };
      const answer = await this.#answerTo(ask, prompt);
      const current = answer?.decision === 'allow' ? await prompt.describe() : shown;
      if (ended?.aborted) return void (await settle(ended.reason));
      if (!answer) return;
      if (actOf(current) === actOf(shown))
        return void (await settle((await prompt.apply(answer, shown)) ?? { result: 'taken' }));
      await settle(CHANGED);
      shown = current;
      // Whoever just answered is not at the desk.
      alsoInTerminal = false;
    }
  }

  async #outgoingWhy(why: Why | undefined) {
    return why && (await import('./outgoing.ts')).outgoingWhy(why, this.sharesConversation);
  }

  async #settle({ agent }: TerminalSession, key: string, end: PromptEnd) {
    const typed = end.note || end.answers ? (await import('./outgoing.ts')).outgoingTyped(end) : {};
    await this.line.post('settle', { agent, key, ...end, ...typed });
  }

  async #answerTo(
    ask: Omit<TerminalAsk, 'version'>,
    { alsoInTerminal, ended }: Prompt,
  ): Promise<Answer | undefined> {
    const wait = { agent: ask.session.agent, key: ask.key, waitSeconds: HOLD_SECONDS };
    // Only where the terminal shows the prompt does waiting for the relay hold nobody up.
    let outlastsRelay = alsoInTerminal && !!this.#options.stays;
    const diffMs = Math.ceil((ask.shipmentDiff?.diff.length ?? 0) / SLOW_LINK_CHARS_PER_MS);
    let isFiled = false;
    while (!ended?.aborted) {
      try {
        // An ask is never cut short, or it could arrive after the news of its end.
        const reply = await (isFiled
          ? this.line.post<TerminalReply>('wait', wait, HOLD_SECONDS * 1000, ended)
          : this.line.post<TerminalReply>('ask', ask, diffMs));
        if (!reply.pending) return reply.answer;
        isFiled = true;
        outlastsRelay = alsoInTerminal;
      } catch (error) {
        if (ended?.aborted) return;
        if (isFiled && hasCode(error, 'not_found')) isFiled = false;
        else if (outlastsRelay && hasCode(error, 'unavailable')) await sleep(RECONNECT_MS);
        else throw error;
      }
    }
  }
}

/** Reads its agent's JSON on standard input. `connect` gives the link to the relay. */
export type Hook = (connect: (options?: Pick<LinkOptions, 'stays'>) => AgentLink) => Promise<void>;
