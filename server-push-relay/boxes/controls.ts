import type { Mission, MissionBudget, PastSessions, Turn } from '../protocol/session.ts';
import type { SpendingLimits, UnsettledCall } from '../protocol/spending.ts';
import type { TranscriptPage } from '../protocol/transcript.ts';
import type { Usage } from '../protocol/usage.ts';
import type { BoxSession } from './box.ts';

export type TurnEnd = Pick<Turn, 'status'> & Partial<Pick<Turn, 'answer' | 'note'>>;
export type MissionProgress = Pick<Mission, 'running' | 'outcome' | 'report'>;

/**
 * What a box may let a person do. A refusal is a NodError that says what to do, and the code
 * `unconfirmed` means that the box may have acted.
 */
export interface Controls {
  open(folder: string | undefined, planMode: boolean): Promise<{ id: string; folder: string | null }>;
  /** Resolves when the turn ends, which can be hours later. */
  prompt(id: string, text: string): Promise<TurnEnd>;
  /** How a turn ended that nobody was connected to: a resumed one, or `prompt` whose connection was lost. */
  lastWords(id: string, folder: string | null, prompt?: string): Promise<TurnEnd>;
  steer(id: string, text: string, urgent: boolean): Promise<void>;
  cancel(id: string): Promise<void>;
  resume(id: string): Promise<void>;
  rename(id: string, name: string): Promise<void>;
  /** Null while the box has no report to give, as during a turn. */
  usage(id: string): Promise<Usage | null>;
  transcript(id: string, after: number): Promise<TranscriptPage>;
  past(cursor?: string): Promise<PastSessions>;
  startMission(goal: string, budget: MissionBudget): Promise<string>;
  mission(id: string): Promise<MissionProgress>;
  cancelMission(id: string): Promise<void>;
  startTask(task: { title: string; goal: string; budgetCents: number; tools: string[] }): Promise<BoxSession>;
  tools(): Promise<string[]>;
  undo(id: string): Promise<void>;
  setTaskBudget(id: string, cents: number): Promise<void>;
  unsettledCalls(id: string): Promise<UnsettledCall[]>;
  settle(id: string, callId: string, cents: number): Promise<void>;
  endTask(id: string): Promise<void>;
  /** As the box has them now. */
  spending(): Promise<SpendingLimits>;
  changeSpending(changes: Partial<SpendingLimits>): Promise<SpendingLimits>;
}
