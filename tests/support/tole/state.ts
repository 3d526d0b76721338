import { Gate } from './gate.ts';
import type { Script, ToolCall } from './script.ts';
import type { Decision, EventSink, Json } from './wire.ts';

export type Generation = 'classic' | 'current';

export type MachineOptions = {
  generation?: Generation;
  token?: string;
  /** Current only: takes HTTP Basic instead of the token. */
  basic?: { user: string; password: string };
  /** Default: a temporary folder, removed on `stop()`. */
  workspace?: string;
  now?: () => number;
  /** The optional routes served, by their `/info` names. Default: all that the generation has. */
  features?: string[];
  /** False on releases that have newer routes but no `GET /info` to list them. */
  info?: boolean;
  /** False on the oldest builds. */
  usageReport?: boolean;
  /** False on 0.8, which opens a session in any folder. */
  confinesFolders?: boolean;
  protocol?: number;
  /** Current only: every POST is refused while the token is this one. */
  readOnlyToken?: string;
  /** tole's `--sessions-dir`. */
  sessionsDir?: string;
};

export type Session = {
  id: string;
  folder: string;
  name: string | null;
  planMode: boolean;
  live: boolean;
  /** Settles when the running turn ends; undefined while idle. */
  turn?: Promise<unknown>;
  cancelled: boolean;
  /** A restart cut a turn short. */
  interrupted: boolean;
  /** Scripts that stopped for an approval and have not run since. */
  parked: Set<Script>;
  /** How often the model has been asked in this turn, and how many of its calls have run. */
  progress: { times: number; ran: number };
  steering: { text: string; urgent: boolean }[];
  entries: Json[];
  turns: { userEntry: string; steps: number }[];
  /** The size of the history at each model call. */
  steps: { chars: number; messages: number }[];
  lastActivity: number;
  watchers: Set<EventSink>;
};

export type Queued = {
  row: Json;
  script: Script;
  call: ToolCall;
  granted: boolean;
  audited: boolean;
  expiredAt?: number;
};

export type Delegated = { row: Json; createdAt: number; lifetimeSeconds: number };

const FEATURES = {
  classic: ['interrupt'],
  current: [
    'approvals',
    'delegation.approvals',
    'entries',
    'events.sse',
    'interrupt',
    'missions',
    'models',
    'resume',
    'session.name',
    'sessions.index',
  ],
};

export function createState(options: MachineOptions, workspace: string) {
  const generation = options.generation ?? 'current';
  const isCurrent = generation === 'current';
  const now = options.now ?? (() => Date.now());
  let serial = 0;
  return {
    generation,
    isCurrent,
    workspace,
    now,
    token: options.token ?? 'simulated-tole-token',
    basic: options.basic,
    readOnlyToken: options.readOnlyToken,
    sessionsDir: options.sessionsDir,
    features: options.features ?? FEATURES[generation],
    hasInfo: options.info ?? isCurrent,
    hasUsageReport: options.usageReport ?? true,
    confinesFolders: options.confinesFolders ?? true,
    protocol: options.protocol ?? 1,
    newId: (prefix: string) => `${prefix}-${Math.floor(now()).toString(16)}-${(++serial).toString(16)}`,
    /** Rises at each restart, so that work begun before one can tell that it is dead. */
    boot: 0,
    shuttingDown: false,
    failedLogins: { since: 0, count: 0 },
    gate: new Gate(),
    sessions: new Map<string, Session>(),
    queue: new Map<string, Queued>(),
    delegated: new Map<string, Delegated>(),
    rawRows: [] as Json[],
    missions: new Map<string, Json>(),
    applied: [] as { id: string; decision: Decision }[],
    resumes: [] as string[],
    steered: [] as string[],
  };
}

export type State = ReturnType<typeof createState>;
