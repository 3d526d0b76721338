import type { AskReply, AskRequest } from '../../protocol/desk.ts';
import { NodError } from '../../protocol/errors.ts';
import { limits } from '../../protocol/limits.ts';
import type { Store } from '../../store/store.ts';
import { Bell } from '../../system/bell.ts';
import { repeat } from '../../system/clock.ts';
import { newId } from '../../system/secrets.ts';
import { attempt, type World } from '../../system/world.ts';
import { type Ask, Box, type Outcome, type Sighting, statusFor } from '../box.ts';
import { type Question, toAsk } from './questions.ts';

const LAPSED: Outcome = { status: 'expired', reason: 'Nobody answered before its caller stopped waiting.' };
const RECHECK_MS = 30_000;

/** The box built into the relay: any script can ask it. */
export class Desk extends Box {
  readonly kind = 'desk';
  readonly postLingersMs = 0;
  readonly url = null;
  readonly controls = {};
  readonly #store: Store;
  readonly #bell: Bell;
  readonly #pending = new Map<string, Question>();
  #stopTimers: (() => void)[] = [];

  constructor(store: Store, world: World) {
    super({ id: 'desk', name: 'Desk' }, world);
    this.#store = store;
    this.#bell = new Bell(world.clock);
    for (const question of store.all<Question>("SELECT * FROM desk_questions WHERE status = 'pending'")) {
      this.#pending.set(question.id, question);
    }
  }

  start() {
    const { clock } = this.world;
    // The whole list now and then mends a report that the inbox could not store.
    const reportAll = () =>
      attempt(this.world, 'list the desk', () => this.#report([...this.#pending.values()], true));
    const lapse = () => attempt(this.world, 'close an overdue question', () => this.#lapseOverdue());
    this.#stopTimers = [repeat(clock, RECHECK_MS, reportAll), repeat(clock, 1_000, lapse)];
    this.setHealth('online');
    lapse();
    reportAll();
  }

  stop() {
    for (const stop of this.#stopTimers) stop();
  }

  /** Files the question, or finds the one that has this key. */
  ask({ question, key = newId(), timeoutSeconds }: AskRequest): Question {
    const existing = this.#byKey(key);
    if (existing && existing.question !== question.toWellFormed()) {
      throw new NodError('conflict', 'That key was already used for a different question. Use a new key.');
    }
    if (existing) return existing;
    if (this.#pending.size >= limits.pendingQuestions) {
      throw new NodError(
        'limit',
        `${limits.pendingQuestions} questions are already waiting. Answer some first.`,
      );
    }
    const createdAt = this.world.clock.now();
    const expiresAt = timeoutSeconds ? createdAt + Math.ceil(timeoutSeconds * 1000) : null;
    const unanswered = { status: 'pending', reason: null, answeredBy: null } as const;
    return this.#save({
      id: newId(),
      key,
      question: question.toWellFormed(),
      createdAt,
      expiresAt,
      ...unanswered,
    });
  }

  /** Waits up to `ms` for the question to end, then says where it stands. */
  async answer({ id }: Question, ms: number, signal?: AbortSignal): Promise<AskReply> {
    await this.#bell.until(() => !this.#pending.has(id), ms, signal);
    const { key, status, answeredBy } = this.#byId(id) as Question;
    return { key, status, answeredBy, pending: status === 'pending', approved: status === 'approved' };
  }

  withdraw(key: string): Question {
    const question = this.#byKey(key);
    if (!question) throw new NodError('not_found', 'No question has that key.');
    return this.#close(question.id, { status: 'withdrawn', reason: 'Its caller stopped waiting.' });
  }

  async look(remoteId: string): Promise<Sighting | undefined> {
    const question = this.#byId(remoteId);
    if (!question) return undefined;
    return {
      ...toAsk(question),
      decide: async (verdict, by) => {
        try {
          const { outcome } = toAsk(this.#close(remoteId, { status: statusFor(verdict), by }));
          return { result: 'settled', outcome: outcome as Outcome };
        } catch {
          return { result: 'unknown', mayBeOpen: false };
        }
      },
    };
  }

  explainGone({ remoteId }: Pick<Ask, 'remoteId'>): Outcome {
    const question = this.#byId(remoteId);
    return (question && toAsk(question).outcome) ?? { status: 'withdrawn' };
  }

  #byId(id: string) {
    return (
      this.#pending.get(id) ?? this.#store.get<Question>('SELECT * FROM desk_questions WHERE id = ?', id)
    );
  }

  #byKey(key: string) {
    return this.#store.get<Question>('SELECT * FROM desk_questions WHERE key = ?', key);
  }

  #isOverdue({ expiresAt }: Question) {
    return expiresAt !== null && expiresAt <= this.world.clock.now();
  }

  #lapseOverdue() {
    for (const question of this.#pending.values())
      if (this.#isOverdue(question)) this.#close(question.id, LAPSED);
  }

  /** Only the first outcome counts. */
  #close(id: string, wanted: Outcome): Question {
    const question = this.#byId(id) as Question;
    if (question.status !== 'pending') return question;
    const { status, reason = null, by = null } = this.#isOverdue(question) ? LAPSED : wanted;
    return this.#save({ ...question, status, reason, answeredBy: by });
  }

  #save(question: Question): Question {
    this.#store.put('desk_questions', 'id', question);
    if (question.status === 'pending') this.#pending.set(question.id, question);
    else this.#pending.delete(question.id);
    this.#bell.ring();
    this.#report([question], false);
    return question;
  }

  #report(questions: Question[], complete: boolean) {
    this.emit('asks', { asks: questions.map(toAsk), complete, readAt: this.world.clock.now() });
  }
}
