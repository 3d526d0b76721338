/** tole drops a request that it has not read by then. */
const REQUEST_LIFE_MS = 15_000;
export const LONGEST_DELAY_MS = 40_000;

const hangUp = () => Promise.reject(new Error('socket hang up'));
const refusal = (status: number) => ({ status, body: { error: 'injected' } });

/** Puts a bad network between the relay and a box, and writes down each decision that gets through. */
export function spoilLink(world, box) {
  const { rig, dice, asks } = world;
  const pause = (most: number) => new Promise((resolve) => rig.clock.after(dice.below(most), resolve));

  async function deliver(request, ask) {
    if (!ask) return box.handle(request);
    const before = box.status(ask);
    const replying = box.handle(request);
    const after = box.status(ask);
    if (before === 'pending' && after !== before) world.applied(ask, after);
    const reply = await replying;
    if (reply.body?.resuming) ask.runs++;
    if (reply.status >= 400 && reply.status < 500) ask.excuses++;
    return reply;
  }

  async function deliverLate(request, ask) {
    const sentAt = rig.clock.now();
    await pause(REQUEST_LIFE_MS);
    return rig.clock.now() - sentAt < REQUEST_LIFE_MS ? deliver(request, ask) : hangUp();
  }

  function giveUpEarly(request, ask) {
    deliverLate(request, ask).catch(() => {});
    return refusal(504);
  }

  const refuse = (status: number) => (_request, ask) => {
    ask.excuses++;
    return refusal(status);
  };

  /** A session that fails to resume is a refusal of the allows that need it. */
  function fail({ body = '{}' }) {
    const { resume } = JSON.parse(body);
    for (const ask of resume ? asks.values() : [])
      if (world.entryOf(ask)?.sessionId === resume) ask.excuses++;
    return refusal(500);
  }

  const anyRequest = {
    'request lost': [3, hangUp],
    'reply lost': [4, (...call) => deliver(...call).then(hangUp)],
    'request late': [3, deliverLate],
    'reply late': [
      3,
      (...call) => deliver(...call).finally(() => pause(dice.pick([4_000, LONGEST_DELAY_MS]))),
    ],
    'no answer': [1, () => pause(LONGEST_DELAY_MS).then(hangUp)],
    'status 500': [3, fail],
    'status 503': [1, () => refusal(503)],
  };
  const decisionsOnly = {
    'status 429': [1, refuse(429)],
    'status 403': [1, refuse(403)],
    'status 500 after applying': [2, (...call) => box.failAfterApplying(() => deliver(...call))],
    'status 504, applied later': [2, giveUpEarly],
  };

  rig.network.hosts.set(box.url, (request) => {
    const remoteId = request.method === 'POST' && /\/approvals\/([^/]+)/.exec(request.path)?.[1];
    const ask = remoteId && asks.get(`${box.id} ${decodeURIComponent(remoteId)}`);
    if (world.healed || !dice.chance(ask ? 0.4 : 0.03)) return deliver(request, ask);
    const faults = ask ? { ...anyRequest, ...decisionsOnly } : anyRequest;
    const name = dice.weighted(faults);
    world.count(ask ? 'faults on decisions' : 'faults on reads', name);
    return faults[name][1](request, ask);
  });
}
