// biome-ignore lint/suspicious/noExplicitAny: tests reach freely into JSON of any shape
export type Json = any;

export type Decision = 'allow' | 'deny';

/** Header names keep the case they were sent in. A `body` that is not a string is taken as JSON. */
export type WireRequest = {
  method: string;
  path: string;
  headers?: Record<string, string>;
  body?: unknown;
};

export type EventSink = { send(event: string, data: Json, id?: number): void; end(): void };

export type Reply = {
  status: number;
  body: Json;
  /** Set on an event stream. Returns a function that unsubscribes. */
  subscribe?: (sink: EventSink) => () => void;
};

/** How the state machine says that the connection closed with no reply. */
export class ConnectionDropped extends Error {
  constructor() {
    super('The simulated tole closed the connection without a reply');
  }
}

export const reply = (status: number, body: Json): Reply => ({ status, body });

export const refuse = (status: number, error: string, more?: Json) => reply(status, { error, ...more });

export const noSuchRoute = () => refuse(404, 'not found');
export const unknownSession = () => refuse(404, 'unknown session');
export const invalidJson = () => refuse(400, 'invalid JSON body');

export function parseJson(body: unknown): Json {
  if (typeof body !== 'string') return body;
  try {
    return JSON.parse(body) ?? {};
  } catch {
    return undefined;
  }
}
