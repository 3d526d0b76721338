import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod/mini';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { TerminalEvent, TerminalOrder, TerminalSession } from '#protocol/terminal.ts';
import { visibleLine } from '#protocol/text.ts';
import { mask } from '../../system/mask/mask.ts';
import type { AgentLink } from '../link.ts';
import type { AppServer, News, RequestId } from './app-server.ts';
import { Pending, textInput } from './pending.ts';
import { readRequest } from './requests.ts';
import { fitted, Item, Resumed, Status, type ThreadInfo, Turn } from './wire.ts';

const RETRY_MS = 250;
const ENDINGS = { completed: 'answered', interrupted: 'cancelled', failed: 'failed' } as const;

export const complain = (error: unknown) => console.error(`nod: ${visibleLine(mask(messageOf(error)))}`);

/** One loaded thread as a session. It is subscribed to only during a turn, since Codex unloads none that has a client. */
export class Thread {
  readonly #server: AppServer;
  readonly #link: AgentLink;
  readonly #session: TerminalSession & { folder: string };
  /** Its turns are steps of another thread's. */
  readonly #isSubagent: boolean;
  readonly #left = new AbortController();
  readonly #pending = new Map<RequestId, Pending>();
  readonly #asking = new Set<Promise<unknown>>();
  /** By item. A request to change files does not repeat them. */
  readonly #changes = new Map<unknown, unknown>();
  #work: Promise<unknown> = Promise.resolve();
  #reports: Promise<unknown> = Promise.resolve();
  #unreported: { event: TerminalEvent; at: number } | undefined;
  #isActive = false;
  #isSubscribed = false;
  #wasFoundRunning: boolean;
  #runningTurn: string | undefined;
  #endedTurn: string | undefined;

  constructor(server: AppServer, link: AgentLink, { id, cwd, preview, parentThreadId, status }: ThreadInfo) {
    this.#server = server;
    this.#link = link;
    this.#session = { agent: 'codex', id, folder: cwd };
    this.#isSubagent = !!parentThreadId;
    this.#wasFoundRunning = status.type === 'active';
    this.#report({ type: 'opened', title: fitted(preview ?? '') || undefined });
    this.hear({ method: 'thread/status/changed', params: { status } });
    if (!this.#isSubagent) this.#followOrders().catch(complain);
  }

  hear(news: News) {
    this.#inTurn(() => this.#handle(news)).catch(complain);
  }

  /** With `isHandedOver`, another bridge carries on with a turn that is running. */
  async leave(isHandedOver = false) {
    this.#left.abort();
    this.#withdrawAll(isHandedOver ? 'Nod’s bridge to Codex stopped.' : 'The session was closed.');
    if (!isHandedOver || !this.#isActive) this.#report({ type: 'closed' });
    await Promise.all([this.#reports, ...this.#asking]);
  }

  #inTurn<Result>(step: () => Promise<Result>) {
    const done = this.#work.then(step);
    this.#work = done.catch(() => {});
    return done;
  }

  async #handle({ id, method, params }: News) {
    if (this.#left.signal.aborted) return;
    if (id !== undefined) return this.#ask({ id, method, params });
    if (method === 'thread/status/changed') {
      this.#isActive = Status.parse(params.status).type === 'active';
      if (this.#isActive) await this.#subscribe();
      else if (!this.#runningTurn) await this.#unsubscribe();
    } else if (method === 'item/started' || method === 'item/completed')
      this.#noteItem(`${params.turnId}`, Item.parse(params.item));
    else if (method === 'item/fileChange/patchUpdated') this.#changes.set(params.itemId, params.changes);
    else if (method === 'serverRequest/resolved')
      this.#pending.get(params.requestId as RequestId)?.noteResolved();
    else if (method === 'turn/completed') await this.#finish(Turn.parse(params.turn));
  }

  async #subscribe(tries = 40): Promise<void> {
    if (this.#isSubscribed || this.#left.signal.aborted) return;
    const latest = { excludeTurns: true, initialTurnsPage: { limit: 1, itemsView: 'full' } };
    let resumed: unknown;
    try {
      resumed = await this.#call('thread/resume', latest);
    } catch (error) {
      // A thread cannot be resumed until its first turn has been written down.
      if (tries === 1 || (error as NodError).code !== 'refused') throw error;
      await sleep(RETRY_MS);
      return this.#subscribe(tries - 1);
    }
    this.#isSubscribed = true;
    const { thread, initialTurnsPage } = Resumed.parse(resumed);
    this.#session.folder = thread.cwd;
    const [turn] = initialTurnsPage.data;
    const isOver = thread.status.type !== 'active';
    if (turn && (isOver || turn.status === 'inProgress'))
      for (const item of turn.items) this.#noteItem(turn.id, item);
    if (turn && isOver) await this.#finish(turn);
  }

  async #unsubscribe() {
    if (!this.#isSubscribed) return;
    this.#isSubscribed = false;
    await this.#call('thread/unsubscribe');
  }

  #noteItem(turnId: string, { id, type, status, content, changes }: Item) {
    if (turnId !== this.#runningTurn && turnId !== this.#endedTurn) {
      this.#runningTurn = turnId;
      const said = type === 'userMessage' ? content.flatMap(({ text }) => text ?? []).join('\n') : '';
      if (!this.#isSubagent)
        this.#report({ type: 'began', text: fitted(said), earlier: this.#wasFoundRunning });
    }
    if (changes) this.#changes.set(id, changes);
    if (status !== 'declined' && status !== 'completed') return;
    for (const pending of this.#pending.values())
      if (pending.request.params.itemId === id && !pending.request.params.approvalId)
        pending.noteVerdict(status === 'declined' ? 'denied' : 'approved');
  }

  async #finish({ id, status, items, error }: Turn) {
    for (const pending of this.#pending.values()) pending.noteResolved();
    this.#pending.clear();
    this.#changes.clear();
    if (id !== this.#endedTurn && !this.#isSubagent) {
      const answer = items.findLast(({ type }) => type === 'agentMessage')?.text;
      // Each card says how it ended before the turn's end sweeps it away.
      this.#reports = Promise.all([this.#reports, ...this.#asking]);
      this.#report({
        type: 'ended',
        status: ENDINGS[status as keyof typeof ENDINGS] ?? 'ended',
        answer: answer ? fitted(answer) : undefined,
        note: error ? fitted(error.message) : undefined,
      });
    }
    this.#endedTurn = id;
    this.#wasFoundRunning = false;
    if (this.#runningTurn === id) this.#runningTurn = undefined;
    // The next turn may have been announced first.
    if (!this.#isActive) await this.#unsubscribe();
  }

  #ask(request: News & { id: RequestId }) {
    // Each resume sends again what is waiting.
    if (this.#pending.has(request.id)) return;
    const askable = readRequest(request, this.#changes.get(request.params.itemId), this.#session.folder);
    if (!askable) {
      if (/approval|elicitation|userInput/i.test(request.method))
        this.#report({ type: 'stuck', text: 'Codex asks for something that Nod cannot show.' });
      return;
    }
    const pending = new Pending(this.#server, request);
    this.#pending.set(request.id, pending);
    const asking = this.#reports.then(() => pending.ask(this.#link, this.#session, askable)).catch(complain);
    this.#asking.add(asking);
    void asking.then(() => this.#asking.delete(asking));
  }

  #withdrawAll(reason: string) {
    for (const pending of this.#pending.values()) pending.withdraw(reason);
  }

  #report(event: TerminalEvent, at = Date.now()) {
    this.#reports = this.#reports.then(async () => {
      this.#unreported = undefined;
      await this.#link.report(this.#session, event, at).catch(() => {
        this.#unreported = { event, at };
      });
    });
  }

  async #followOrders() {
    const obey = (order: TerminalOrder) => this.#inTurn(() => this.#obey(order));
    // Or a turn that ended while the relay was away would be running there for ever.
    const catchUp = () => this.#unreported && this.#report(this.#unreported.event, this.#unreported.at);
    await this.#link.follow(this.#session, { obey, onContact: catchUp, ended: this.#left.signal });
  }

  async #obey(order: TerminalOrder) {
    if (order.type === 'cancel') {
      if (!this.#runningTurn) throw new NodError('no_turn', 'Codex is not running a turn.');
      this.#withdrawAll('Its turn was cancelled.');
      return void (await this.#call('turn/interrupt', { turnId: this.#runningTurn }));
    }
    // Codex would add it to the turn that is running.
    if (this.#isActive) throw new NodError('busy', 'Codex is in the middle of a turn.');
    const started = await this.#call('turn/start', { input: textInput(order.text) });
    // The relay has logged this turn already.
    this.#runningTurn = z.object({ turn: Turn }).safeParse(started).data?.turn.id;
  }

  #call(method: string, params = {}) {
    return this.#server.call(method, { threadId: this.#session.id, ...params });
  }
}
