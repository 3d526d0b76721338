import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '#protocol/answer.ts';
import { messageOf } from '#protocol/errors.ts';
import type { PromptEnd, TerminalSession } from '#protocol/terminal.ts';
import { headline } from '#protocol/text.ts';
import type { AgentLink } from '../link.ts';
import type { AppServer, News, RequestId } from './app-server.ts';
import type { Askable } from './requests.ts';

/** Codex does not say how a request was answered, but a call that is declined, or quick, ends straight afterwards. */
const VERDICT_MS = 500;
const ELSEWHERE: PromptEnd = { result: 'withdrawn', reason: 'It was dealt with in the terminal.' };

type Verdict = 'approved' | 'denied';

export const textInput = (text: string) => [{ type: 'text', text }];

/** A request that the terminal and the phone both show. Codex takes the first reply. */
export class Pending {
  readonly request: News & { id: RequestId };
  readonly #server: AppServer;
  readonly #ended = new AbortController();
  readonly #verdict: Promise<Verdict>;
  #giveVerdict: (verdict: Verdict) => void = () => {};
  /** Set once Codex has stopped waiting. */
  #end: Promise<PromptEnd> | undefined;
  #isMisanswered = false;

  constructor(server: AppServer, request: News & { id: RequestId }) {
    this.#server = server;
    this.request = request;
    this.#verdict = new Promise((resolve) => {
      this.#giveVerdict = resolve;
    });
  }

  async ask(link: AgentLink, session: TerminalSession, askable: Askable) {
    const apply = (answer: Answer) => this.#apply(answer, askable);
    do {
      this.#isMisanswered = false;
      await link.ask({
        session,
        describe: askable.describe,
        apply,
        alsoInTerminal: true,
        ended: this.#ended.signal,
      });
    } while (this.#isMisanswered);
  }

  noteVerdict(verdict: Verdict) {
    this.#giveVerdict(verdict);
  }

  noteResolved() {
    this.#end ??= this.#verdictSoon().then((result) => (result ? { result } : ELSEWHERE));
    void this.#end.then((end) => this.#ended.abort(end));
  }

  withdraw(reason: string) {
    this.#end ??= Promise.resolve({ result: 'withdrawn', reason });
    void this.#end.then((end) => this.#ended.abort(end));
  }

  #verdictSoon() {
    return Promise.race([this.#verdict, sleep(VERDICT_MS, undefined)]);
  }

  async #apply(answer: Answer, askable: Askable): Promise<PromptEnd | undefined> {
    let reply: object;
    try {
      reply = askable.reply(answer);
    } catch (error) {
      this.#isMisanswered = true;
      return { result: 'withdrawn', reason: headline(messageOf(error)) };
    }
    const { threadId, turnId: expectedTurnId } = this.request.params;
    const note = answer.decision === 'deny' && answer.note;
    let reason: string | undefined;
    // First, so that the model reads the note with the refusal, and cannot finish its turn in between.
    if (note && !this.#end)
      await this.#server
        .call('turn/steer', { threadId, expectedTurnId, input: textInput(note) })
        .catch((error) => {
          reason = headline(`The note was not passed on. ${messageOf(error)}`);
        });
    if (this.#end) return this.#end;
    this.#server.reply(this.request.id, reply);
    // The terminal's answer may have crossed this one.
    const verdict = await this.#verdictSoon();
    const isOverruled = verdict === (answer.decision === 'allow' ? 'denied' : 'approved');
    return verdict && isOverruled ? { result: verdict } : { result: 'taken', reason };
  }
}
