import { recordVerdict, resume } from './decide.ts';
import { addDelegated, delegatedRow } from './delegated.ts';
import { currentQueue, enqueue, expire } from './queue.ts';
import { parseScript } from './script.ts';
import { appendEntry, createSession, evict } from './sessions.ts';
import type { State } from './state.ts';
import { startTurn } from './turns.ts';
import type { Decision, Json } from './wire.ts';

export type Ask = {
  sessionId?: string;
  tool?: string;
  description?: string;
  /** Default: on current, one that fits the default description; otherwise none. */
  summary?: Json;
  /** False for a row whose session is not in `GET /sessions`. */
  live?: boolean;
};

function must<T>(found: T | undefined, id: string): T {
  if (found === undefined) throw new Error(`The simulated tole has nothing with the id ${id}`);
  return found;
}

/** What a test can do to the box from the inside. */
export function createControls(state: State) {
  const session = (id: string) => must(state.sessions.get(id), id);
  const queued = (id: string) => must(currentQueue(state).get(id), id);
  return {
    /** Queues an approval. With no arguments, allowing it writes `notes.txt`. */
    ask({ sessionId, live = true, ...fields }: Ask = {}): Json {
      const id = sessionId ?? state.newId('srv');
      const asker = state.sessions.get(id) ?? createSession(state, { id, live });
      if (!live) evict(asker);
      const runs = fields.tool === 'run_command';
      const script = parseScript(runs ? 'run npm test' : 'write notes.txt hello');
      // The default summary would contradict another description or tool.
      const custom = fields.description || (fields.tool && !runs && fields.tool !== 'write_file');
      const given = Object.entries(fields).filter(([, value]) => value !== undefined);
      const overrides = { ...(custom && { summary: null }), ...Object.fromEntries(given) };
      asker.progress = { times: 1, ran: 0 };
      return enqueue(state, asker, script, script.call, overrides);
    },

    askDelegated: (fields?: Json) => addDelegated(state, fields),

    /** Lists the value as it is, until a restart. It cannot be decided. */
    addRawRow: (row: Json) => void state.rawRows.push(row),

    /** A busy session stays so until `release()` or a cancel. */
    addSession({ busy = false, name = null as string | null } = {}) {
      const added = createSession(state, { name });
      if (busy) void startTurn(state, added, 'wait');
      return added.id;
    },

    /** Prompts as another client would, in a new session unless one is named. */
    promptOutside(text: string, { sessionId = undefined, folder = state.workspace } = {}) {
      const target = sessionId ? session(sessionId) : createSession(state, { folder });
      void startTurn(state, target, text);
      return target.id;
    },

    addEntries(sessionId: string, count: number) {
      const target = session(sessionId);
      for (let added = 0; added < count; added++) {
        const number = target.entries.length + 1;
        const role = number % 2 ? 'user' : 'assistant';
        appendEntry(state, target, 'message', { role, text: `Message ${number}` });
      }
    },

    /** As tole's own CLI would. It shows in neither `decisions` nor `applied`. */
    decideElsewhere(id: string, decision: Decision) {
      const delegated = state.delegated.get(id);
      if (delegated) {
        if (delegated.row.status !== 'pending') return;
        delegated.row.status = decision === 'allow' ? 'allowed' : 'denied';
      } else if (recordVerdict(state, queued(id), decision)) {
        queued(id).audited = true;
        if (decision === 'allow') resume(state, queued(id));
      }
    },

    /** Acts as if the row's lifetime had run out, without moving the clock. */
    expire(id: string) {
      const delegated = state.delegated.get(id);
      if (delegated) delegated.lifetimeSeconds = 0;
      else expire(state, queued(id));
    },

    evict: (sessionId: string) => evict(session(sessionId)),

    /** A copy of the row as it is now; undefined once tole has forgotten it. */
    row(id: string): Json {
      const delegated = state.delegated.get(id);
      if (delegated) return delegatedRow(state, delegated);
      return structuredClone(currentQueue(state).get(id)?.row);
    },

    /** Lets one session's `wait` go on; with no id, all of them, or else the next to come. */
    release(sessionId?: string) {
      if (sessionId) state.gate.open(session(sessionId), 'released');
      else state.gate.releaseAll();
    },

    /** How many turns are held at a `wait`. */
    waiting: () => state.gate.size,

    sessionIds: () => [...state.sessions.keys()],
    entries: (sessionId: string) => session(sessionId).entries,

    /** Answers 503 to everything until the next restart, as current tole does while it stops. */
    beginShutdown() {
      state.shuttingDown = true;
    },
  };
}
