import { apiClient } from '../support/relay-process.ts';
import { startRig } from '../support/rig.ts';

/** A relay in this process, and a script with an agent token whose calls to the desk return at once. */
export async function startAgent(ceiling?, options = {}) {
  const rig = await startRig({ tole: undefined, toleToken: undefined, ...options });
  const { token, agent } = rig.relay.agents.add('Shopper', ceiling);
  const call = async (path, body) => {
    const reply = await apiClient(rig.url, token)('POST', `/agent/${path}`, body);
    return reply.body.error ?? reply.body;
  };
  let actions = 0;
  const spend = (cents, fields = {}) =>
    call('spend', {
      task: 't',
      budgetCents: 1000,
      tool: 'buy',
      args: ++actions,
      cents,
      waitSeconds: 0,
      ...fields,
    });
  const pending = () => rig.state().approvals.filter(({ status }) => status === 'pending');
  const money = () => rig.state().sessions[0].money;
  return { rig, agent, call, spend, pending, money };
}
