import { EventEmitter } from 'node:events';
import type { TaskInfo } from '../../protocol/desk.ts';
import type { Store } from '../../store/store.ts';
import type { Clock } from '../../system/clock.ts';
import type { Outcome } from '../box.ts';

/** Whoever asks the desk. Tasks and keys are each asker's own. */
export interface Asker {
  id: string;
  name: string;
  dailyCeilingCents: number;
}

/** The relay's own user, who could lift any ceiling anyway. */
export const TERMINAL: Asker = {
  id: 'terminal',
  name: 'terminal',
  dailyCeilingCents: Number.POSITIVE_INFINITY,
};

export interface Question {
  id: string;
  askerId: string;
  /** Empty outside a task. */
  taskId: string;
  /** Null for a spend's question, which is found through its call. */
  key: string | null;
  /** An ApprovalContent, in JSON. */
  content: string;
  status: 'pending' | Outcome['status'];
  reason: string | null;
  answeredBy: string | null;
  createdAt: number;
  expiresAt: number | null;
}

export interface Task {
  id: string;
  askerId: string;
  askerName: string;
  name: string;
  title: string;
  budgetCents: number;
  state: Exclude<TaskInfo['state'], 'waiting'>;
  updatedAt: number;
}

export interface PaidCall {
  id: string;
  askerId: string;
  taskId: string;
  key: string;
  intentHash: string;
  what: string;
  /** `reserved` is allowed and not yet handed to a caller. `closed` never ran. */
  state: 'asking' | 'reserved' | 'running' | 'unsettled' | 'settled' | 'closed';
  /** The estimate, and once settled the real cost. */
  cents: number;
  /** 1 when it went ahead with no person's allow, which is what a daily ceiling counts. */
  unasked: number;
  questionId: string | null;
  attempt: string | null;
  exitCode: number | null;
  createdAt: number;
  seenAt: number;
}

interface Rows {
  desk_questions: Question;
  desk_tasks: Task;
  desk_calls: PaidCall;
}

/** The desk's tables. Every change is one transaction, and is announced once it is on disk. */
export class Books extends EventEmitter<{ committed: [questions: Question[], taskIds: string[]] }> {
  readonly store: Store;
  readonly clock: Clock;
  #changed: { questions: Map<string, Question>; taskIds: Set<string> } | undefined;

  constructor(store: Store, clock: Clock) {
    super();
    this.store = store;
    this.clock = clock;
  }

  all<Table extends keyof Rows>(table: Table, where: string, ...values: unknown[]): Rows[Table][] {
    return this.store.all(`SELECT * FROM ${table} WHERE ${where}`, ...values);
  }

  one<Table extends keyof Rows>(table: Table, where: string, ...values: unknown[]): Rows[Table] | undefined {
    return this.all(table, where, ...values)[0];
  }

  save<Table extends keyof Rows>(table: Table, row: Rows[Table]): Rows[Table] {
    return this.commit(() => {
      this.store.put(table, 'id', row);
      const taskId = 'taskId' in row ? row.taskId : row.id;
      if (taskId) this.#changed?.taskIds.add(taskId);
      if (table === 'desk_questions') this.#changed?.questions.set(row.id, row as Question);
      return row;
    });
  }

  commit<Result>(work: () => Result, how: 'transaction' | 'relaxed' = 'transaction'): Result {
    if (this.#changed) return work();
    const changed = { questions: new Map<string, Question>(), taskIds: new Set<string>() };
    this.#changed = changed;
    let result: Result;
    try {
      result = this.store[how](work);
    } finally {
      this.#changed = undefined;
    }
    if (changed.questions.size + changed.taskIds.size > 0)
      this.emit('committed', [...changed.questions.values()], [...changed.taskIds]);
    return result;
  }
}
