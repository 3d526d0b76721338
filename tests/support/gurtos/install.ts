import { Readable } from 'node:stream';
import { createAccess } from './access.ts';
import { createLog } from './log.ts';
import { createRoutes } from './routes.ts';
import { createTasks } from './tasks.ts';
import { insist } from './wire.ts';
import { createWorker } from './worker.ts';

const OPEN_TO_ALL = ['GET health', 'POST pair'];

/** One installation of GurtOS: all that a reinstall wipes. */
export function install({ clock, name, tools, quirks, access = createAccess(clock), ...options }) {
  const settings = {
    approvalThresholdCents: 500,
    defaultBudgetCents: 100,
    paused: false,
    ...options.settings,
  };
  const log = createLog(clock);
  const work = createTasks(log, clock, settings, tools);
  const worker = createWorker(work, settings);
  const identity = { id: name.toLowerCase().replace(/\W+/g, '-'), name };

  function answer(id: string, approved: boolean, by: string) {
    const approval = work.answer(id, approved, by);
    if (work.get(approval.task).state.match(/running|waiting/)) worker.pickUp(approval);
    return approval;
  }

  const routes = createRoutes({ identity, access, log, work, settings, tools, answer, quirks });

  function serve({ method, path, headers, body }) {
    const { pathname, searchParams: query } = new URL(path, 'http://box');
    // The path is split before it is decoded, so a raw slash in an id finds no route.
    const [first, second, ...rest] = pathname.replace(/^\/(api\/)?/, '').split('/');
    const exact = `${method} ${[first, second, ...rest].filter(Boolean).join('/')}`;
    const route = routes[exact] ?? routes[`${method} ${[first, '*', ...rest].join('/')}`];
    const caller = access.identify(headers, query);
    insist(caller.known || OPEN_TO_ALL.includes(exact), 'pair this device first', 401);
    insist(route, 'not found', 404);
    return route({
      id: decodeURIComponent(second ?? ''),
      body: JSON.parse(body || '{}'),
      query,
      headers,
      caller,
    });
  }

  function handle(request) {
    try {
      const result = serve(request);
      if (!(result instanceof Readable)) return { status: 200, body: structuredClone(result) };
      return { status: 200, headers: { 'content-type': 'text/event-stream' }, stream: result };
    } catch (error) {
      return { status: error.status ?? 400, body: { error: error.message } };
    }
  }

  return { access, log, work, worker, settings, answer, handle };
}
