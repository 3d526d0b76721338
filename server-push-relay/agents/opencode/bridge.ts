import { setTimeout as sleep } from 'node:timers/promises';
import type { PromptEnd, TerminalEvent } from '#protocol/terminal.ts';
import { describeAct } from '../../boxes/acts/describe.ts';
import type { AgentLink, Prompt } from '../link.ts';
import { callOf } from './permission.ts';
import { answersTo, describeQuestions, readQuestions } from './questions.ts';
import { Rows } from './rows.ts';
import type { Line, PermissionAsked, Post } from './wire.ts';

interface Open {
  kind: 'permission' | 'question';
  sessionId: string;
  ending: AbortController;
  /** Resolves once the relay knows how it ended, or cannot be told. */
  settled?: Promise<void>;
  isStuck?: boolean;
  /** Set once an answer from Nod is on its way. */
  posted?: (ok: boolean) => void;
}

/** How long a refused answer waits for the event that says who was first. */
const NEWS_MS = 1_000;

const NOT_TAKEN: PromptEnd = {
  result: 'withdrawn',
  reason: 'OpenCode did not take the answer. Answer in its terminal.',
};
const STOPPED: PromptEnd = { result: 'withdrawn', reason: 'OpenCode stopped waiting for it.' };
const NOTE_LOST: PromptEnd = { result: 'taken', reason: 'OpenCode takes no note with this question.' };
const WITH_ANOTHER = 'OpenCode rejected it along with another request that was denied.';
const AFTER_DENIAL = 'It stopped after a denial.';

/** Between one OpenCode plugin and the relay. */
export class Bridge {
  readonly #link: AgentLink;
  readonly #folder: string;
  readonly #post: (post: Post) => void;
  readonly #rows = new Rows((rowId, event) => this.#report(rowId, event));
  readonly #open = new Map<string, Open>();
  /** Reports go in order, and after the end of each prompt before them: a turn's end would withdraw it. */
  #told: Promise<unknown> = Promise.resolve();
  #lastAt = 0;

  constructor(link: AgentLink, folder: string, post: (post: Post) => void) {
    this.#link = link;
    this.#folder = folder;
    this.#post = post;
  }

  hear({ type, properties: news }: Line) {
    switch (type) {
      case 'permission.asked':
        return this.#askPermission(news);
      case 'question.asked':
        return this.#askQuestions(news.id, news.sessionID, news.questions);
      case 'permission.replied':
        if (news.reply === 'reject') return this.#rejected(news.requestID, news.sessionID);
        return this.#end(news.requestID, { result: 'approved' });
      case 'question.replied':
        return this.#end(news.requestID, { result: 'approved' });
      case 'question.rejected':
        this.#rows.stopping(news.sessionID, 'ended', AFTER_DENIAL);
        return this.#end(news.requestID, { result: 'denied' });
      case 'posted':
        return this.#open.get(news.requestID)?.posted?.(news.ok);
      case 'session.created':
      case 'session.updated':
        return this.#rows.describe(news.info.id, news.info.parentID, news.info.title);
      case 'session.deleted':
        this.#withdraw(news.info.id);
        return this.#rows.close(news.info.id);
      case 'prompted':
        return this.#rows.prompted(news.sessionID, news.text);
      case 'session.status':
        if (news.status.type !== 'idle') return this.#rows.busy(news.sessionID);
        // A cancelled turn drops its prompts without a word.
        this.#withdraw(news.sessionID);
        return this.#rows.idle(news.sessionID);
      case 'session.error':
        if (news.error?.name === 'MessageAbortedError')
          return this.#rows.stopping(news.sessionID, 'cancelled');
        return this.#rows.stopping(news.sessionID, 'failed', news.error?.data?.message ?? undefined);
      case 'message.part.updated':
        if (news.part.type === 'text') return this.#rows.said(news.part.sessionID, news.part.text ?? '');
        return this.#rows.replying(news.part.sessionID);
    }
  }

  async close() {
    for (const [id, { posted }] of this.#open) {
      this.#end(id, STOPPED);
      posted?.(false);
    }
    this.#rows.closeAll();
    await this.#told;
  }

  #askPermission(asked: PermissionAsked) {
    const place = { folder: this.#folder, workspace: this.#folder };
    const call = callOf(asked, place);
    this.#ask(asked.id, asked.sessionID, 'permission', {
      describe: async () => describeAct(await call, place),
      // Never `always`, which covers more than the card shows.
      apply: ({ decision, note }) =>
        this.#send(
          asked.id,
          'reply',
          decision === 'allow' ? { reply: 'once' } : { reply: 'reject', message: note || undefined },
        ),
    });
  }

  #askQuestions(id: string, sessionId: string, given: unknown) {
    const questions = readQuestions(given);
    this.#ask(
      id,
      sessionId,
      'question',
      questions && {
        describe: async () => describeQuestions(questions),
        apply: async (answer) => {
          const answers = answersTo(questions, answer);
          if (answers) return this.#send(id, 'reply', { answers });
          return (await this.#send(id, 'reject')) ?? (answer.note ? NOTE_LOST : undefined);
        },
      },
    );
  }

  #ask(id: string, sessionId: string, kind: Open['kind'], card?: Pick<Prompt, 'describe' | 'apply'>) {
    if (this.#open.has(id)) return;
    const open: Open = { kind, sessionId, ending: new AbortController() };
    this.#open.set(id, open);
    const rowId = this.#rows.rowIdOf(sessionId);
    const ended = open.ending.signal;
    const leaveToTerminal = () => {
      open.isStuck = !ended.aborted;
      if (open.isStuck)
        this.#report(rowId, { type: 'stuck', text: `A ${kind} that Nod cannot show is waiting.` });
    };
    if (!card) return leaveToTerminal();
    const prompt = { ...card, session: this.#session(rowId), alsoInTerminal: true, ended };
    open.settled = this.#link.ask(prompt, this.#now()).catch(leaveToTerminal);
  }

  async #send(requestID: string, verb: 'reply' | 'reject', body?: object): Promise<PromptEnd | undefined> {
    const open = this.#open.get(requestID);
    if (!open) return STOPPED;
    const isTaken = await new Promise<boolean>((posted) => {
      open.posted = posted;
      this.#post({ requestID, url: `/${open.kind}/${encodeURIComponent(requestID)}/${verb}`, body });
    });
    if (isTaken) return undefined;
    open.posted = undefined;
    const { signal } = open.ending;
    return sleep(NEWS_MS, NOT_TAKEN, { signal }).catch(() => signal.reason);
  }

  /** One rejection takes the session's other permissions with it. */
  #rejected(id: string, sessionId: string) {
    this.#rows.stopping(sessionId, 'ended', AFTER_DENIAL);
    const first = this.#open.get(id);
    if (!first || first.ending.signal.aborted) return;
    this.#end(id, { result: 'denied' });
    // `denied` would say that the terminal did it.
    const end: PromptEnd = { result: first.posted ? 'withdrawn' : 'denied', reason: WITH_ANOTHER };
    for (const [otherId, other] of this.#open)
      if (other.sessionId === sessionId && other.kind === 'permission') this.#end(otherId, end);
  }

  #withdraw(sessionId: string) {
    for (const [id, open] of this.#open) if (open.sessionId === sessionId) this.#end(id, STOPPED);
  }

  /** OpenCode's events do not say who answered. For Nod's own answer, the result of its post counts and this does not. */
  #end(id: string, end: PromptEnd) {
    const open = this.#open.get(id);
    if (!open || open.ending.signal.aborted) return;
    open.ending.abort(end);
    this.#told = Promise.all([this.#told, open.settled]).then(() => this.#open.delete(id));
    if (open.isStuck) this.#rows.open(open.sessionId);
  }

  #report(rowId: string, event: TerminalEvent) {
    const at = this.#now();
    this.#told = this.#told.then(() => this.#link.report(this.#session(rowId), event, at)).catch(() => {});
  }

  #session(id: string) {
    return { agent: 'opencode', id, folder: this.#folder } as const;
  }

  /** Never the same twice, since the relay orders a turn's end and a prompt by it. */
  #now() {
    this.#lastAt = Math.max(Date.now(), this.#lastAt + 1);
    return this.#lastAt;
  }
}
