/** Whoever calls the desk, or speaks for an agent in a terminal. Tasks, keys and sessions are each asker's own. */
export interface Asker {
  id: string;
  name: string;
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
