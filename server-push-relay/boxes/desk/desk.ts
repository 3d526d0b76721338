import { limits } from '../../protocol/limits.ts';
import type { SpendingLimits } from '../../protocol/spending.ts';
import { whyUnrecorded } from '../../store/errors.ts';
import type { Store } from '../../store/store.ts';
import { repeat } from '../../system/clock.ts';
import { attempt, type World } from '../../system/world.ts';
import { type Ask, Box, type Outcome, type Sighting, statusFor } from '../box.ts';
import { type Asker, Books, type Question, type Task, TERMINAL } from './books.ts';
import { markSilentCalls, unaskedToday } from './calls.ts';
import { type Counter, counters } from './counter.ts';
import { closeQuestion, closeQuestions, LAPSED, toAsk } from './questions.ts';
import { endTask, toSession } from './tasks.ts';

const DEFAULTS: SpendingLimits = { approvalThresholdCents: 10_000, defaultBudgetCents: 0 };
const SWEEP_MS = 1_000;
const RECHECK_MS = 60_000;

/** The box built into the relay: any script can ask it, and spend within a budget. */
export class Desk extends Box {
  readonly kind = 'desk';
  readonly postLingersMs = 0;
  readonly url = null;
  readonly controls = {
    spending: async () => this.#limits(),
    changeSpending: async (changes: Partial<SpendingLimits>) => {
      this.#books.store.saveSetting('spending', { ...this.#limits(), ...changes });
      this.setSpending(this.#limits());
      return this.#limits();
    },
  };
  readonly #books: Books;
  readonly #counters: (asker: Asker) => Counter;
  #stopTimers: (() => void)[] = [];

  constructor(store: Store, world: World) {
    super({ id: 'desk', name: 'Desk' }, world);
    this.#books = new Books(store, world.clock);
    this.#counters = counters(this.#books, () => this.#limits());
    this.#books.on('committed', (questions, taskIds) => {
      const tasks = taskIds.flatMap((id) => this.#books.all('desk_tasks', 'id = ?', id));
      this.#report(questions, tasks, false);
    });
  }

  /** With no asker, it is the relay's own terminal. */
  counter(asker: Asker = TERMINAL): Counter {
    return this.#counters(asker);
  }

  unaskedToday(askerId: string): number {
    return unaskedToday(this.#books, askerId);
  }

  /** Closes everything of an asker whose token was revoked. */
  dismiss(asker: Asker) {
    this.#books.commit(() => {
      closeQuestions(
        this.#books,
        { status: 'withdrawn', reason: 'Its agent’s token was revoked.' },
        'askerId = ?',
        asker.id,
      );
      for (const { name } of this.#books.all('desk_tasks', "askerId = ? AND state = 'running'", asker.id)) {
        endTask(this.#books, asker, { task: name, state: 'failed' });
      }
    });
  }

  start() {
    const { clock } = this.world;
    const books = this.#books;
    // The whole list now and then mends a report that the inbox could not store.
    const reportAll = () =>
      attempt(this.world, 'list the desk', () => {
        const questions = books.all('desk_questions', "status = 'pending' ORDER BY createdAt, rowid");
        this.#report(questions, books.all('desk_tasks', "state = 'running'"), true);
      });
    const sweep = () =>
      attempt(this.world, 'close what is overdue', () => {
        closeQuestions(books, LAPSED, 'expiresAt <= ?', clock.now());
        markSilentCalls(books, clock.now() - limits.silentCallMs);
        if (!this.online) reportAll();
      });
    this.#stopTimers = [repeat(clock, RECHECK_MS, reportAll), repeat(clock, SWEEP_MS, sweep)];
    this.setCapabilities(['spending']);
    this.setSpending(this.#limits());
    this.setHealth('online');
    sweep();
    reportAll();
  }

  stop() {
    for (const stop of this.#stopTimers) stop();
  }

  async look(remoteId: string): Promise<Sighting | undefined> {
    const question = this.#books.one('desk_questions', 'id = ?', remoteId);
    if (!question) return undefined;
    return {
      ...toAsk(question),
      decide: async (verdict, by) => {
        try {
          const outcome = toAsk(closeQuestion(this.#books, remoteId, { status: statusFor(verdict), by }))
            .outcome as Outcome;
          return { result: 'settled', outcome };
        } catch {
          return { result: 'unknown', mayBeOpen: false };
        }
      },
    };
  }

  explainGone({ remoteId }: Pick<Ask, 'remoteId'>): Outcome {
    const question = this.#books.one('desk_questions', 'id = ?', remoteId);
    return (question && toAsk(question).outcome) ?? { status: 'withdrawn' };
  }

  #limits(): SpendingLimits {
    return { ...DEFAULTS, ...this.#books.store.setting<SpendingLimits>('spending') };
  }

  #report(questions: Question[], tasks: Task[], complete: boolean) {
    const readAt = this.world.clock.now();
    try {
      this.emit('asks', { asks: questions.map(toAsk), complete, readAt });
      const sessions = tasks.map((task) => toSession(this.#books, task));
      if (complete || sessions.length > 0) this.emit('sessions', { sessions, partial: !complete, readAt });
      if (complete) this.setHealth('online');
    } catch (error) {
      // The change is already in the books, so its caller must not be told that it failed.
      if (this.online) this.world.log(`${this.name}: ${whyUnrecorded(error)}`);
      this.setHealth('unreachable', whyUnrecorded(error));
    }
  }
}
