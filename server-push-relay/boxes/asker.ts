import type { Quorum } from '#protocol/quorum.ts';

/** Whoever calls the desk, or speaks for an agent in a terminal. Tasks, keys and sessions are each asker's own. */
export interface Asker {
  id: string;
  name: string;
  /** Set for a token that belongs to a person. */
  person?: string | null;
  /** The least that each of its requests needs. */
  floor?: Quorum;
  dailyCeilingCents: number;
}

export const DEFAULT_CEILING_CENTS = 10_000;

/** The relay's own user. `Agents.terminal` gives it with the ceiling that an owner has set. */
export const LOCAL_USER: Asker = {
  id: 'terminal',
  name: 'terminal',
  dailyCeilingCents: DEFAULT_CEILING_CENTS,
};

/** The relay itself, as for a test approval or an owner's act in the app. It has the local user's powers. */
export const RELAY: Asker = { ...LOCAL_USER, name: 'Nod' };

export const isLocalUser = ({ id }: Asker) => id === LOCAL_USER.id;

/** A session, or an approval, which goes with its session if it has one. */
export interface About {
  sessionId?: string | null;
  remoteId?: string;
  content?: { approvers?: string[]; approvalsNeeded?: number };
  /** In place of the two ids, where the token is known. */
  agentId?: string | null;
}

/** Whatever a person's agent makes has the token's id before its own, which says whose it is for as long as it is kept. */
export const markedId = (asker: Asker, id: string) => (asker.person ? `${asker.id}.${id}` : id);

export const agentIdIn = ({ agentId, sessionId, remoteId = '' }: About) =>
  agentId ?? /^(\w+)\./.exec(sessionId ?? remoteId)?.[1];
