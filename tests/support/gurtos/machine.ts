import { install } from './install.ts';

const wallClock = {
  now: Date.now,
  after(ms: number, task: () => void) {
    const timer = setTimeout(task, ms).unref();
    return () => clearTimeout(timer);
  },
};

/** A GurtOS box with no socket, and what a test can do to it. worker.ts describes the agent's controls. */
export function createGurtosMachine({
  clock = wallClock,
  name = 'Workshop',
  url = 'http://gurtos.test',
  tools = ['shop.order', 'mail.send', 'web.search'],
  settings = {},
} = {}) {
  /** `startError` makes every task that is posted come back failed. */
  const quirks = { startError: '' };
  const options = { clock, name, tools, settings, quirks };
  let box = install(options);
  const requests: { method: string; path: string; headers; body?: string }[] = [];
  const faults: { pattern: RegExp; kind: 'lose-reply' | 'keep-reply' | 'hang' | number }[] = [];

  async function handle({ method, path, headers: sent = {}, body }) {
    const headers = Object.fromEntries(
      Object.entries(sent).map(([key, value]) => [key.toLowerCase(), value]),
    );
    const request = { method, path, headers, body };
    requests.push(request);
    const index = faults.findIndex(({ pattern }) => pattern.test(`${method} ${path}`));
    const kind = index < 0 ? undefined : faults.splice(index, 1)[0].kind;
    if (kind === 'hang') return new Promise(() => {});
    if (typeof kind === 'number') return { status: kind, body: { error: 'refused by policy' } };
    const reply = box.handle(request);
    if (kind === 'lose-reply') throw new Error('socket hang up');
    return kind === 'keep-reply' ? new Promise(() => {}) : reply;
  }

  const machine = {
    ...{ url, name, handle, requests, quirks },
    /** Spoils the next request whose "METHOD /path" matches. */
    fault: (pattern: RegExp, kind) => void faults.push({ pattern, kind }),

    pairingCode: (rights?: { owner?: boolean }) => box.access.pairingCode(rights),
    link: (rights?: { owner?: boolean }) => `${machine.url}/pair#${machine.pairingCode(rights)}`,
    devices: () => [...box.access.devices.values()],
    revoke: (id?: string) => box.access.revoke(id),

    addTask: (fields = {}) =>
      box.work.create({ title: 'Restock the lab', prompt: 'Buy what is low.', tools, ...fields }),
    spend: (task, call) => box.worker.spend(task, call),
    ask: (task, fields?) => box.worker.ask(task, fields),
    step: (task, text: string, data?) => box.worker.step(task, text, data),
    think: (task, cents: number) => box.worker.think(task, cents),
    finish: (task, ending?) => box.worker.finish(task, ending),
    answerThere: (approval, approved: boolean, by = 'box screen') =>
      box.answer(approval.id ?? approval, approved, by),
    changeSettings: (changes) =>
      box.handle({ method: 'PATCH', path: '/api/settings', headers: {}, body: JSON.stringify(changes) }),
    pause: () => box.handle({ method: 'POST', path: '/api/pause', headers: {} }),
    resume: () => box.handle({ method: 'POST', path: '/api/resume', headers: {} }),
    append: (fields, garble?) => box.log.append(fields, garble),

    tasks: () => [...box.work.tasks.values()],
    settings: () => box.settings,
    events: () => box.log.events(),
    openStreams: () => box.log.openStreams(),
    dropStreams: () => box.log.dropStreams(),
    goSilent: () => box.log.goSilent(),
    /** Starts again with an empty log. `keepDevices` is a restore that brought the tokens back. */
    reinstall({ keepDevices = false } = {}) {
      box.log.dropStreams();
      box = install({ ...options, access: keepDevices ? box.access : undefined });
    },
  };
  return machine;
}
