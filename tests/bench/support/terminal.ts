import { AgentLink } from '../../../server-push-relay/agents/link.ts';
import { Mirror } from '../../../server-push-relay/agents/mirror.ts';
import { localRelay } from '../../../server-push-relay/system/relay-link.ts';
import { until } from './client.ts';
import { type BenchRelay, stateOf } from './relay.ts';

/** A terminal's session in the middle of a turn, told to the relay by the link that the connected agents use. */
export async function startMirror(relay: BenchRelay, api, id: string) {
  const link = new AgentLink(localRelay(relay.dataDir), { patienceMs: 10_000, conversation: true });
  const mirror = new Mirror(link, { agent: 'claude', id }, { takes: [], obey: async () => {} });
  mirror.tell({ type: 'began', text: `Go on with ${id}` });
  const session = await until(async () => (await stateOf(api)).sessions.find((one) => one.id === id), 25);
  return { mirror, session };
}
