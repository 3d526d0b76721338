import { LINK_VERSION } from '../../server-push-relay/protocol/link.ts';

/** One request of the link between an agent's side and the relay. `relay` is such as `rig.terminal`. */
export const postLink = (relay, route: string, body: object) =>
  relay('POST', `/agent/terminal/${route}`, { version: LINK_VERSION, ...body });

export const reportEvent = (relay, session: object, event: object, at = Date.now()) =>
  postLink(relay, 'report', { session, events: [{ at, event }] });
