import { randomUUID } from 'node:crypto';
import { startRig } from './rig.ts';

export const LOCAL_URL = 'http://localhost:1';

/** A rig with short ways to do what the session screens do. Each gives the session, or the refusal. */
export async function startSessionRig({ local = false, ...options } = {}) {
  // A box on the relay's own machine has its session files within reach.
  const rig = await startRig(local ? { ...options, tole: LOCAL_URL } : options);
  if (local) {
    rig.network.hosts.set(LOCAL_URL, rig.tole.handle);
    await rig.advance(2_000);
  }
  const ref = ({ boxId, id }) => ({ boxId, id });
  const request = (fields) => ({ requestId: randomUUID(), ...fields });
  return Object.assign(rig, {
    start: (goal, fields = {}) =>
      rig.settle(rig.relay.sessions.start('tole', request({ goal, ...fields }), 'Pixel')),
    prompt: (session, text, fields = {}) =>
      rig.settle(rig.relay.sessions.prompt(ref(session), request({ text, ...fields }), 'Pixel')),
    steer: (session, text, fields = {}) =>
      rig.settle(rig.relay.sessions.steer(ref(session), request({ text, ...fields }), 'Pixel')),
    mission: (goal, fields = {}) =>
      rig.settle(rig.relay.sessions.startMission('tole', request({ goal, ...fields }))),
    detail: (session) => rig.settle(rig.relay.sessions.detail(ref(session))),
    turns: async (session) => (await rig.settle(rig.relay.sessions.detail(ref(session)))).turns,
    async transcript(session) {
      const entries = [];
      for (let page = { nextAfter: 0, hasMore: true, entries }; page.hasMore; entries.push(...page.entries))
        page = await rig.settle(
          rig.relay.sessions.transcript(
            ref(session),
            { after: page.nextAfter },
            0,
            new AbortController().signal,
          ),
        );
      return entries;
    },
    session: ({ id }) => rig.state().sessions.find((session) => session.id === id),
    pendingOf: ({ id }) =>
      rig.state().approvals.find(({ sessionId, status }) => sessionId === id && status === 'pending'),
    prompts: () => rig.tole.requests.filter(({ path }) => path.endsWith('/prompt')),
  });
}
