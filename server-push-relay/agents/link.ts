import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '#protocol/answer.ts';
import { headline } from '#protocol/clip.ts';
import { messageOf, NodError } from '#protocol/errors.ts';
import type {
  PromptEnd,
  TerminalAsk,
  TerminalEvent,
  TerminalOrder,
  TerminalOrders,
  TerminalReply,
  TerminalSession,
} from '#protocol/terminal.ts';
import type { Described } from '../boxes/acts/call.ts';
import { type CallRelay, NoReply } from '../system/relay-link.ts';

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

export interface Follower {
  /** Throws `unconfirmed` when the agent may have acted all the same. */
  obey(order: TerminalOrder): Promise<void>;
  /** Called each time that the relay has replied. */
  onContact(): unknown;
  ended: AbortSignal;
}

export interface LinkOptions {
  /** How long the relay gets for each reply. */
  patienceMs: number;
  /** True for a process that stays beside its agent, and so can wait for a relay that has yet to start. */
  stays?: boolean;
}

export const DEFAULT_PATIENCE_MS = 700;
const HOLD_SECONDS = 5;
const RECONNECT_MS = 500;

const CHANGED: PromptEnd = { result: 'withdrawn', reason: 'Its files changed, so it was asked again.' };

const hasCode = (error: unknown, code: string) => error instanceof NodError && error.code === code;
const located = (session: TerminalSession) => ({ host: hostname() || undefined, ...session });

/** How an agent's hook, plugin or bridge talks to the relay. Nothing here ever makes up an answer. */
export class AgentLink {
  readonly #relay: CallRelay;
  readonly #options: LinkOptions;

  constructor(relay: CallRelay, options: LinkOptions) {
    this.#relay = relay;
    this.#options = options;
  }

  /** `at` is when it happened, which for a hook is when its process began. */
  async report(session: TerminalSession, event: TerminalEvent, at = Date.now()) {
    await this.#post('report', { session: located(session), at, event });
  }

  /** Ends with the prompt. It throws when the relay cannot be asked, and the agent has then been told nothing. */
  async ask(prompt: Prompt, at = Date.now()) {
    const { session, call, ended } = prompt;
    let { alsoInTerminal } = prompt;
    let shown = await prompt.describe();
    while (!ended?.aborted) {
      const key = `${process.pid}-${Date.now()}-${Math.random().toString(36).slice(2)}`;
      // The agent has its answer whether or not the relay hears of it, and a silent caller's prompt lapses.
      const settle = (end: PromptEnd) =>
        this.#post('settle', { agent: session.agent, key, ...end }).catch(() => {});
      const ask = { session: located(session), at, key, call, alsoInTerminal, ...shown };
      const answer = await this.#answerTo(ask, prompt);
      const current = answer?.decision === 'allow' ? await prompt.describe() : shown;
      if (ended?.aborted) return void (await settle(ended.reason));
      if (!answer) return;
      if (JSON.stringify(current) === JSON.stringify(shown))
        return void (await settle((await prompt.apply(answer, shown)) ?? { result: 'taken' }));
      await settle(CHANGED);
      shown = current;
      // Whoever just answered is not at the desk.
      alsoInTerminal = false;
    }
  }

  /** Takes a session's prompts and cancels from the phone until `ended`, through any absence of the relay. */
  async follow(session: TerminalSession, { obey, onContact, ended }: Follower) {
    let waitSeconds = 0;
    while (!ended.aborted) {
      try {
        const listen = { session, waitSeconds };
        const { next } = await this.#post<TerminalOrders>('orders', listen, waitSeconds * 1000, ended);
        onContact();
        waitSeconds = HOLD_SECONDS;
        if (!next) continue;
        const problem = await obey(next.order).catch((error) => ({
          message: headline(messageOf(error)),
          mayHaveActed: hasCode(error, 'unconfirmed'),
        }));
        await this.#post('confirm', { session, key: next.key, problem });
      } catch (error) {
        // A token that is refused stays refused, and each try counts against this address.
        if (hasCode(error, 'unauthorized')) throw error;
        waitSeconds = 0;
        await sleep(2 * RECONNECT_MS);
      }
    }
  }

  async #answerTo(ask: TerminalAsk, { alsoInTerminal, ended }: Prompt): Promise<Answer | undefined> {
    const wait = { agent: ask.session.agent, key: ask.key, waitSeconds: HOLD_SECONDS };
    // Only where the terminal shows the prompt does waiting for the relay hold nobody up.
    let outlastsRelay = alsoInTerminal && !!this.#options.stays;
    let isFiled = false;
    while (!ended?.aborted) {
      try {
        // An ask is never cut short, or it could arrive after the news of its end.
        const reply = await (isFiled
          ? this.#post<TerminalReply>('wait', wait, HOLD_SECONDS * 1000, ended)
          : this.#post<TerminalReply>('ask', ask));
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

  async #post<Result>(route: string, body: object, heldMs = 0, signal?: AbortSignal) {
    const timeoutMs = heldMs + this.#options.patienceMs;
    const sentAt = Date.now();
    const result = await this.#relay<Result>('POST', `/agent/terminal/${route}`, body, { timeoutMs, signal });
    // An answer that lay unread, as under Ctrl-Z or a closed lid, may have lapsed since.
    if (Date.now() - sentAt > timeoutMs) throw new NoReply('The relay’s reply came too late.');
    return result;
  }
}

/** Reads its agent's JSON on standard input. `connect` gives the link to the relay. */
export type Hook = (connect: (options?: Pick<LinkOptions, 'stays'>) => AgentLink) => Promise<void>;
