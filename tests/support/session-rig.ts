import { randomUUID } from 'node:crypto';
import { startRig } from './rig.ts';

/** A rig with short ways to do what the session screens do. Each gives the session, or the refusal. */
export async function startSessionRig(options = {}) {
  const rig = await startRig(options);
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
    session: ({ id }) => rig.state().sessions.find((session) => session.id === id),
    pendingOf: ({ id }) =>
      rig.state().approvals.find(({ sessionId, status }) => sessionId === id && status === 'pending'),
    prompts: () => rig.tole.requests.filter(({ path }) => path.endsWith('/prompt')),
  });
}
