// What some browsers have and TypeScript's own library does not list.

interface ServiceWorkerGlobalScopeEventMap {
  sync: ExtendableEvent;
  periodicsync: ExtendableEvent;
}

interface ServiceWorkerGlobalScope {
  readonly Notification?: { maxActions?: number };
}

interface ServiceWorkerRegistration {
  readonly sync?: { register(tag: string): Promise<void> };
  readonly periodicSync?: { register(tag: string, options: { minInterval: number }): Promise<void> };
}

interface NotificationOptions {
  actions?: { action: string; title: string; type?: 'text' }[];
  navigate?: string;
  renotify?: boolean;
}

interface NotificationEvent {
  /** What was typed into an action of type `text`. */
  readonly reply?: string | null;
}

interface PushEvent {
  /** Declarative Web Push: what the browser will show unless the worker shows something else. */
  readonly notification?: Notification | null;
}
