import type { Box } from '../boxes/box.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { Ledger } from '../inbox/ledger.ts';
import { NodError } from '../protocol/errors.ts';
import type {
  MissionRequest,
  PromptRequest,
  Session,
  StartRequest,
  SteerRequest,
  TaskRequest,
} from '../protocol/session.ts';
import type { SessionBudget } from '../protocol/spending.ts';
import type { Clock } from '../system/clock.ts';
import { remainderOf, standingOf } from './budget.ts';
import type { SessionDirectory, SessionRef } from './directory.ts';
import { handoverPrompt } from './handover.ts';
import type { Once } from './once.ts';
import { newTurn, type TurnLog } from './turn-log.ts';
import { headline, type Turns } from './turns.ts';

interface Parts {
  boxes: Boxes;
  directory: SessionDirectory;
  ledger: Ledger;
  log: TurnLog;
  turns: Turns;
  once: Once;
  checkBudget(ref: SessionRef): Promise<void>;
  clock: Clock;
}

/** What a person can do to sessions. `by` is their device's name. */
export function sessionActions({ boxes, directory, ledger, log, turns, once, checkBudget, clock }: Parts) {
  const boxOf = (ref: SessionRef) => boxes.require(directory.get(ref).boxId);

  async function justOnce(
    requestId: string,
    intent: unknown,
    work: () => Promise<SessionRef>,
  ): Promise<Session> {
    const ref = await once.run(requestId, intent, async () => {
      const { boxId, id } = await work();
      return { boxId, id };
    });
    return directory.view(directory.get(ref));
  }

  async function open(
    box: Box,
    title: string | null,
    folder: string | undefined,
    planMode: boolean,
    budget: SessionBudget | null,
  ) {
    const opened = await box.control(planMode ? 'plan' : 'start')(folder);
    return directory.update(
      { boxId: box.id, id: opened.id },
      { title, folder: opened.folder, planMode, budget, live: true },
    );
  }

  /** For a box that takes no prompt after a denial: the work goes on in a new session in the same folder. */
  async function handOver(box: Box, ref: SessionRef, text: string, by: string, stuck: NodError) {
    const { title, folder, planMode, budget, usage } = directory.get(ref);
    if (folder === null) throw stuck;
    const successor = await open(
      box,
      title,
      folder,
      planMode,
      budget && remainderOf(standingOf(budget, usage)),
    );
    const denied = ledger.lastOfSession(ref.boxId, ref.id)?.content.title;
    await turns.prompt(box, successor, { text, by }, handoverPrompt(log.of(ref), denied, text));
    directory.update(ref, {
      latest: 'Continued in a new session, since this box cannot go on after a denial.',
    });
    return successor;
  }

  return {
    start: (boxId: string, { requestId, ...request }: StartRequest, by: string) =>
      justOnce(requestId, ['start', boxId, request], async () => {
        const box = boxes.require(boxId);
        if (request.images?.length) box.control('images');
        const session = await open(
          box,
          headline(request.goal),
          request.folder || undefined,
          request.planMode ?? false,
          request.budget ?? null,
        );
        await turns.prompt(box, session, { text: request.goal, images: request.images, by });
        return session;
      }),

    prompt: (
      ref: SessionRef,
      { requestId, text, images, overBudget }: PromptRequest,
      by: string,
      isNext = false,
    ) =>
      justOnce(requestId, ['prompt', ref, text], async () => {
        const box = boxOf(ref);
        if (directory.isAsking(ref) && !box.can('queue'))
          throw new NodError('busy', 'This session is waiting for an approval. Answer that first.');
        if (!overBudget) await checkBudget(ref);
        try {
          await turns.prompt(box, ref, { text, images, by, isNext });
          return ref;
        } catch (error) {
          if (error instanceof NodError && error.code === 'stuck') return handOver(box, ref, text, by, error);
          throw error;
        }
      }),

    steer: (ref: SessionRef, { requestId, text, urgent = false }: SteerRequest, by: string) =>
      justOnce(requestId, ['steer', ref, text, urgent], async () => {
        await boxOf(ref).control('steer')(ref.id, text, urgent);
        log.save({ ...newTurn(ref, 'steer', text, by, clock.now()), urgent, status: 'queued' });
        return directory.update(ref, {});
      }),

    startMission: (boxId: string, { requestId, goal, ...budget }: MissionRequest) =>
      justOnce(requestId, ['mission', boxId, goal, budget], async () => {
        const id = await boxes.require(boxId).control('missions').start(goal, budget);
        const mission = { goal, budget, running: true, outcome: 'Running', report: null };
        return directory.update({ boxId, id }, { title: headline(goal), mission });
      }),

    startTask: (
      boxId: string,
      { requestId, goal, budgetCents, tools }: TaskRequest & { budgetCents: number },
    ) =>
      justOnce(requestId, ['task', boxId, goal, tools], async () => {
        const start = boxes.require(boxId).control('tasks').start;
        const task = await start({ title: headline(goal), goal, budgetCents, tools });
        // The box's own report may have come first, and is then the newer.
        if (!directory.find({ boxId, id: task.id }))
          directory.follow(boxId, { sessions: [task], partial: true, readAt: clock.now() });
        return { boxId, id: task.id };
      }),

    async undo(ref: SessionRef): Promise<Session> {
      await boxOf(ref).control('undo')(ref.id);
      return directory.view(directory.get(ref));
    },

    async setTaskBudget(ref: SessionRef, cents: number): Promise<Session> {
      await boxOf(ref).control('rebudget')(ref.id, cents);
      return directory.view(directory.get(ref));
    },

    async settle(ref: SessionRef, callId: string, cents: number): Promise<Session> {
      await boxOf(ref).control('settle').at(ref.id, callId, cents);
      return directory.view(directory.get(ref));
    },

    async endTask(ref: SessionRef): Promise<Session> {
      await boxOf(ref).control('end')(ref.id);
      return directory.view(directory.get(ref));
    },

    setBudget(ref: SessionRef, budget: SessionBudget): Session {
      boxOf(ref).control('usage');
      return directory.update(ref, {
        budget: budget.maxTokens === null && budget.maxCents === null ? null : budget,
      });
    },

    async cancel(ref: SessionRef): Promise<Session> {
      const { mission, boxId } = directory.get(ref);
      const box = boxes.require(boxId);
      await (mission?.running ? box.control('missions').cancel : box.control('cancel'))(ref.id);
      return directory.view(directory.get(ref));
    },

    async setMode(ref: SessionRef, modeId: string): Promise<Session> {
      await boxOf(ref).control('mode')(ref.id, modeId);
      return directory.view(directory.get(ref));
    },

    async resume(ref: SessionRef): Promise<Session> {
      await boxes.require(ref.boxId).control('resume')(ref.id);
      return directory.update(ref, { live: true });
    },

    async rename(ref: SessionRef, name: string): Promise<Session> {
      await boxOf(ref).control('rename')(ref.id, name);
      return directory.update(ref, { title: name });
    },
  };
}
