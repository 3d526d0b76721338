import { insist, isWhole } from './wire.ts';

const MONEY_SETTINGS = ['approvalThresholdCents', 'defaultBudgetCents', 'watchLimitCents'];

/** The routes that a relay has use for, keyed by method and path. `*` is one decoded segment. */
export function createRoutes({ identity, access, log, work, settings, tools, answer, quirks }) {
  const startedAt = new Date().toISOString();
  const ownerOnly = (caller) => insist(caller.owner, 'only the owner may do that', 403);
  const cursor = (text) => Math.trunc(Number(text)) || 0;
  let pause = { by: null, at: null, via: null };
  const pauseState = () => ({ paused: settings.paused, ...pause });

  function setPaused(caller, paused: boolean) {
    ownerOnly(caller);
    if (paused === settings.paused) return pauseState();
    const by = caller.device?.name ?? 'box screen';
    settings.paused = paused;
    pause = paused ? { by, at: new Date().toISOString(), via: by } : { by: null, at: null, via: null };
    log.append({
      type: 'note',
      track: 'settings',
      data: { changed: { paused: { from: !paused, to: paused } } },
    });
    log.append({ type: 'note', track: 'kill-switch', data: { paused, by, via: by } });
    if (!paused) work.startQueued();
    return pauseState();
  }

  return {
    'GET health': ({ caller }) => ({
      ...{ ok: true, startedAt, paused: settings.paused },
      ...(caller.known && { cleanStart: true, resumed: [], tasks: work.tasks.size, tools }),
    }),
    'POST pair': ({ body, headers }) => ({
      ...access.redeem(body, headers),
      box: identity,
      edition: 'server',
    }),
    'DELETE pair/self': ({ caller: { device } }) => {
      insist(device, 'not a paired device', 403);
      access.revoke(device.id);
      return { id: device.id, revoked: true };
    },
    'GET me': ({ caller }) => ({
      owner: caller.owner,
      edition: 'server',
      paused: settings.paused ? pause : null,
      person: null,
    }),
    'GET system': () => ({ product: 'GurtOS', version: '0.2.0', boxId: identity.id, boxName: identity.name }),

    'GET approvals': ({ query }) =>
      [...work.approvals.values()].filter(
        ({ state }) => !query.get('for') && state === (query.get('state') || state),
      ),
    'POST approvals/*': ({ id, body, caller }) => {
      insist(!caller.badToken, 'pair this device first', 401);
      return answer(id, body.approved === true, caller.device?.name ?? body.by ?? 'api');
    },

    'GET tasks': () => [...work.tasks.values()],
    'GET tasks/*': ({ id }) => ({
      task: work.get(id),
      approvals: work.approvalsOf(id),
      events: log.events(0, id),
    }),
    'POST tasks': ({ body, caller: { device } }) => {
      const task = work.create(body, device && `phone:${device.name}`);
      return quirks.startError ? work.end(task.id, { state: 'failed', error: quirks.startError }) : task;
    },
    'POST tasks/*/undo': ({ id }) => work.end(id, { state: 'undone' }),

    'GET log': ({ query }) => log.events(cursor(query.get('after')), query.get('task')),
    'GET log/stream': ({ query, headers }) =>
      log.follow(cursor(headers['last-event-id'] ?? query.get('after')), query.get('task')),

    'GET pause': pauseState,
    'POST pause': ({ caller }) => setPaused(caller, true),
    'POST resume': ({ caller }) => setPaused(caller, false),

    'GET settings': () => settings,
    'PATCH settings': ({ body, caller }) => {
      ownerOnly(caller);
      const entries = Object.entries(body);
      for (const [key, value] of entries) {
        const fits = MONEY_SETTINGS.includes(key)
          ? isWhole(value, 1e8)
          : typeof value === typeof settings[key];
        insist(fits, `settings.${key}: not a value it takes`);
      }
      const changed = Object.fromEntries(entries.map(([key, to]) => [key, { from: settings[key], to }]));
      Object.assign(settings, body);
      log.append({ type: 'note', track: 'settings', text: 'Settings changed', data: { changed } });
      return settings;
    },
  };
}
