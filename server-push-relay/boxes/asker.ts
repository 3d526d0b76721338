/** Whoever calls the desk, or speaks for an agent in a terminal. Tasks, keys and sessions are each asker's own. */
export interface Asker {
  id: string;
  name: string;
  dailyCeilingCents: number;
}

/** The relay's own user, who could lift any ceiling anyway. */
export const LOCAL_USER: Asker = {
  id: 'terminal',
  name: 'terminal',
  dailyCeilingCents: Number.POSITIVE_INFINITY,
};

/** The relay itself, as for a test approval or an owner's act in the app. It has the local user's powers. */
export const RELAY: Asker = { ...LOCAL_USER, name: 'Nod' };

export const isLocalUser = ({ id }: Asker) => id === LOCAL_USER.id;
