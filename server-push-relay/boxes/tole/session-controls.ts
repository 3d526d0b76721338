import * as z from 'zod/mini';
import { NodError } from '../../protocol/errors.ts';
import { clip } from '../../protocol/text.ts';
import type { Clock } from '../../system/clock.ts';
import { jobQueue } from '../../system/queue.ts';
import type { Controls, TurnEnd } from '../controls.ts';
import { figure, RemoteId, readable, words } from '../lenient.ts';
import type { ToleClient } from './client.ts';
import { lastTurnOf, readEntries } from './entries.ts';
import { MissionStatus, missionProgress } from './missions.ts';
import { failureOf, refusalOf } from './refusals.ts';
import { sessionFileTail } from './session-file.ts';
import { readStop } from './turn-end.ts';
import { readUsage } from './usage.ts';

type Direct =
  'start' | 'plan' | 'steer' | 'cancel' | 'resume' | 'rename' | 'usage' | 'transcript' | 'past' | 'missions';

export interface ToleControls extends Pick<Controls, Direct> {
  /** Resolves when the turn ends, which can be hours later. */
  runTurn(id: string, text: string): Promise<TurnEnd>;
  /** How a turn ended that nobody was connected to: a resumed one, or `prompt` whose connection was lost. */
  lastWords(id: string, folder: string | null, prompt?: string): Promise<TurnEnd>;
}

export interface ToleHost {
  client: ToleClient;
  clock: Clock;
  hasTranscript(): boolean;
  /** Polls the box now, and says whether the session is waiting for an approval. */
  isAsking(sessionId: string): Promise<boolean>;
  watchClosely(): void;
  noteRenamed(sessionId: string): void;
}

// Of tole's 32 connections, 16 may go to turns and these to everything else, which leaves room for decisions.
const SIDE_CONNECTIONS = 4;
const SIDE_TIMEOUT_MS = 10_000;
const NO_TIMEOUT = 0;
const PAGE = 500;

const Opened = z.object({ sessionId: RemoteId, workspace: words });
const Started = z.object({ id: RemoteId });
const Entries = z.object({
  entries: z.array(z.unknown()),
  nextAfter: z.number(),
  hasMore: z.boolean(),
  lastSeq: figure,
});
const Index = z.object({ sessions: z.array(z.unknown()), nextCursor: words });
const Indexed = z.object({
  id: RemoteId,
  name: words,
  folder: words,
  lastActivity: figure,
  turns: figure,
  live: z.catch(z.boolean(), false),
});

export function toleControls({
  client,
  clock,
  hasTranscript,
  isAsking,
  watchClosely,
  noteRenamed,
}: ToleHost): ToleControls {
  const queued = jobQueue(SIDE_CONNECTIONS);
  const session = (id: string) => `/sessions/${encodeURIComponent(id)}`;
  const mission = (id: string) => `/missions/${encodeURIComponent(id)}`;

  async function call(path: string, body: object | undefined, timeoutMs: number): Promise<unknown> {
    const reply = await client.call(body ? 'POST' : 'GET', path, body, timeoutMs).catch((error) => {
      throw failureOf(error, body !== undefined);
    });
    if (reply.status >= 300) throw refusalOf(reply);
    return reply.body;
  }

  async function ask<Shape>(schema: z.ZodMiniType<Shape>, path: string, body?: object): Promise<Shape> {
    const parsed = schema.safeParse(await queued(() => call(path, body, SIDE_TIMEOUT_MS)));
    if (body) watchClosely();
    if (parsed.success) return parsed.data;
    throw new NodError(
      body ? 'unconfirmed' : 'unavailable',
      'The box answered in a way that Nod cannot read.',
    );
  }

  const tell = async (path: string, body = {}) => void (await ask(z.unknown(), path, body));
  const entries = (id: string, after: number, limit = PAGE) =>
    ask(Entries, `${session(id)}/entries?after=${after}&limit=${limit}`);

  async function lastRecords(id: string, folder: string | null): Promise<unknown[]> {
    if (!hasTranscript()) return folder && client.isLocal ? sessionFileTail(folder, id) : [];
    const { lastSeq } = await entries(id, 0, 1);
    const page = await entries(id, Math.max(0, (lastSeq ?? 0) - PAGE));
    return page.hasMore ? (await entries(id, (lastSeq ?? 1) - 1)).entries : page.entries;
  }

  const open = (planMode?: true) => async (folder: string | undefined) => {
    const opened = await ask(Opened, '/sessions', { cwd: folder, plan_mode: planMode });
    return { id: opened.sessionId, folder: opened.workspace };
  };

  return {
    start: open(),
    plan: open(true),
    async runTurn(id, text) {
      const stopped = call(`${session(id)}/prompt`, { text }, NO_TIMEOUT);
      watchClosely();
      const end = readStop(await stopped);
      // The poll also puts the approval in the inbox before anyone hears that the turn stopped for it.
      const asking = end?.status !== 'answered' && (await isAsking(id));
      return (
        end ??
        (asking
          ? { status: 'asked' }
          : { status: 'failed', note: 'tole stopped the turn without an answer.' })
      );
    },
    async lastWords(id, folder, prompt) {
      const end = lastTurnOf(readEntries(await lastRecords(id, folder).catch(() => [])), prompt);
      return (
        end ?? {
          status: 'ended',
          note: 'The turn is over, but tole does not say how it went. Ask it in a new prompt.',
        }
      );
    },
    steer: (id, text, urgent) => tell(`${session(id)}/interrupt`, { text, urgent }),
    cancel: (id) => tell(`${session(id)}/cancel`),
    resume: (id) => tell('/sessions', { resume: id }),
    rename: (id, name) => tell(`${session(id)}/name`, { name }).then(() => noteRenamed(id)),
    usage: async (id) => readUsage(await ask(z.unknown(), `${session(id)}/status`), clock.now()),
    async transcript(id, { after }) {
      const page = await entries(id, after);
      return { entries: readEntries(page.entries), nextAfter: page.nextAfter, hasMore: page.hasMore };
    },
    async past(cursor) {
      const page = await ask(
        Index,
        `/sessions/index?limit=100${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ''}`,
      );
      const sessions = readable(Indexed, page.sessions).map(({ name, lastActivity, ...rest }) => ({
        ...rest,
        title: name && clip(name, 200),
        updatedAt: lastActivity,
      }));
      return { sessions, nextCursor: page.nextCursor };
    },
    missions: {
      async start(goal, { maxSteps, maxMinutes, maxTokens }) {
        const budget = { max_steps: maxSteps, max_minutes: maxMinutes, max_tokens: maxTokens };
        return (await ask(Started, '/missions', { goal, ...budget })).id;
      },
      async read(id) {
        const progress = missionProgress(await ask(MissionStatus, mission(id)));
        // A mission is not in the session list, so nothing else shows that the box is busy.
        if (progress.running) watchClosely();
        return progress;
      },
      cancel: (id) => tell(`${mission(id)}/cancel`),
    },
  };
}
