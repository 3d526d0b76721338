import type { Answer } from '#protocol/answer.ts';
import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import type { PromptEnd, TerminalReply } from '#protocol/terminal.ts';
import type { Clock } from '../../system/clock.ts';
import { Sleepers } from '../../system/sleepers.ts';
import { type Ask, type Delivery, type Outcome, type Sighting, statusFor } from '../box.ts';

export interface Prompt {
  ask: Ask;
  askerId: string;
  call: string | undefined;
  /** On the caller's clock. */
  at: number;
}

interface Waiting extends Prompt {
  bytes: number;
  sleepers: Sleepers;
  /** An answer that the caller has yet to confirm. */
  offered?: { answer: Answer; settle(delivery: Delivery): void };
  heldRequests: number;
  silentMs: number;
}

interface Over extends Prompt {
  /** Nod's answer went to the agent, which does not say whether the terminal's came first. */
  isUnproven: boolean;
}

/** A caller that is silent for this long is gone. */
export const LEASE_MS = 4_000;
const KEPT_OVER = 200;

export const GONE: Outcome = { status: 'withdrawn', reason: 'The agent stopped waiting for Nod.' };
const RAN_ANYWAY = 'It ran anyway: it had already been allowed in the terminal.';

/** The prompts that one agent's terminals wait on. Each lasts only as long as its caller keeps in touch. */
export class Prompts {
  readonly #clock: Clock;
  readonly #report: (ask: Ask) => void;
  readonly #waiting = new Map<string, Waiting>();
  readonly #over = new Map<string, Over>();

  constructor(clock: Clock, report: (ask: Ask) => void) {
    this.#clock = clock;
    this.#report = report;
  }

  all(): Ask[] {
    return [...this.#waiting.values()].map(({ ask }) => ask);
  }

  /** A repeat changes nothing. */
  file(prompt: Prompt) {
    const { remoteId, content } = prompt.ask;
    if (this.#waiting.has(remoteId) || this.#over.has(remoteId)) return;
    const bytes = Buffer.byteLength(JSON.stringify(content));
    this.#checkRoom(prompt.askerId, bytes);
    // First, so that a caller whose prompt could not be stored is told so.
    this.#report(prompt.ask);
    this.#waiting.set(remoteId, {
      ...prompt,
      bytes,
      sleepers: new Sleepers(this.#clock),
      heldRequests: 0,
      silentMs: 0,
    });
  }

  async wait(id: string, ms: number, signal?: AbortSignal): Promise<TerminalReply> {
    const waiting = this.#waiting.get(id);
    if (!waiting && !this.#over.has(id))
      throw new NodError('not_found', 'There is no such prompt. Ask again.');
    if (!waiting) return { pending: false };
    waiting.heldRequests++;
    await waiting.sleepers.until(() => !!waiting.offered || !this.#waiting.has(id), ms, signal);
    waiting.heldRequests--;
    waiting.silentMs = 0;
    if (!this.#waiting.has(id)) return { pending: false };
    return { pending: !waiting.offered, answer: waiting.offered?.answer };
  }

  settle(id: string, { result, reason }: PromptEnd) {
    const waiting = this.#waiting.get(id);
    if (!waiting) return;
    if (result === 'withdrawn') return this.#end(waiting, { status: result, reason });
    if (result !== 'taken') return this.#end(waiting, { status: result, inTerminal: true, reason });
    if (!waiting.offered) throw new NodError('conflict', 'That prompt has no answer to take.');
    this.#end(waiting, { status: statusFor(waiting.offered.answer.decision), reason }, true);
  }

  /** Calls that are alike cannot be told apart, so each run accounts for one prompt, the likeliest first. */
  noteRun(sessionId: string, call: string, at: number) {
    const isAlike = (prompt: Prompt) =>
      prompt.ask.sessionId === sessionId && prompt.call === call && prompt.at <= at;
    const unproven = [...this.#over.values()].filter((over) => over.isUnproven && isAlike(over));
    const allowed = unproven.find(({ ask }) => ask.outcome?.status === 'approved');
    const waiting = [...this.#waiting.values()].find(isAlike);
    if (!allowed && waiting) return this.#end(waiting, { status: 'approved', inTerminal: true });
    const proven = allowed ?? unproven.at(-1);
    if (!proven) return;
    proven.isUnproven = false;
    if (!allowed) this.#report({ ...proven.ask, outcome: { status: 'denied', reason: RAN_ANYWAY } });
  }

  /** Ends what a session had asked by `at`. */
  endAll(sessionId: string, at: number, reason: string) {
    const isPast = (prompt: Prompt) => prompt.ask.sessionId === sessionId && prompt.at <= at;
    for (const waiting of this.#waiting.values())
      if (isPast(waiting)) this.#end(waiting, { status: 'withdrawn', reason });
    for (const [id, over] of this.#over) if (isPast(over)) this.#over.set(id, { ...over, isUnproven: false });
  }

  dismiss(askerId: string, reason: string) {
    for (const waiting of this.#waiting.values())
      if (waiting.askerId === askerId) this.#end(waiting, { status: 'withdrawn', reason });
  }

  /** Counts `ms` of listening, so that a relay that slept does not blame its callers. One that comes back asks again. */
  pass(ms: number) {
    for (const [id, waiting] of this.#waiting) {
      if (waiting.heldRequests === 0) waiting.silentMs += ms;
      if (waiting.silentMs <= LEASE_MS) continue;
      this.#waiting.delete(id);
      if (waiting.offered) waiting.offered.settle({ result: 'unknown', mayBeOpen: false });
      else this.#report({ ...waiting.ask, outcome: GONE });
    }
  }

  look(id: string): Sighting | undefined {
    const { ask } = this.#waiting.get(id) ?? this.#over.get(id) ?? {};
    return ask && { ...ask, decide: (answer) => this.#offer(id, answer) };
  }

  #offer(id: string, answer: Answer): Promise<Delivery> {
    const waiting = this.#waiting.get(id);
    const outcome = this.#over.get(id)?.ask.outcome ?? GONE;
    return new Promise((settle) => {
      if (!waiting) return settle({ result: 'settled', outcome, elsewhere: true });
      waiting.offered = { answer, settle };
      waiting.sleepers.wakeAll();
    });
  }

  #end({ ask: asked, askerId, call, at, sleepers, offered }: Waiting, outcome: Outcome, isTaken = false) {
    const ask = { ...asked, outcome };
    this.#waiting.delete(ask.remoteId);
    this.#over.set(ask.remoteId, { ask, askerId, call, at, isUnproven: isTaken });
    let bytes = 0;
    for (const [index, [id, over]] of [...this.#over].reverse().entries()) {
      bytes += over.ask.content.detail.length;
      if (index >= KEPT_OVER || bytes > limits.pendingDetailBytesPerToken) this.#over.delete(id);
    }
    sleepers.wakeAll();
    if (offered) offered.settle({ result: 'settled', outcome, elsewhere: !isTaken });
    else this.#report(ask);
  }

  #checkRoom(askerId: string, bytes: number) {
    const all = [...this.#waiting.values()];
    const own = all.filter((waiting) => waiting.askerId === askerId);
    const isFull = (held: Waiting[], most: number, mostBytes: number) =>
      held.length >= most || held.reduce((sum, waiting) => sum + waiting.bytes, bytes) > mostBytes;
    if (
      isFull(own, limits.pendingQuestionsPerToken, limits.pendingDetailBytesPerToken) ||
      isFull(all, limits.pendingQuestions, limits.pendingDetailBytes)
    )
      throw new NodError('limit', 'Too much is already waiting for an answer.');
  }
}
