import { describeAct } from '../../server-push-relay/boxes/acts/describe.ts';
import { LINK_VERSION } from '../../server-push-relay/protocol/link.ts';
import { apiClient } from './relay-process.ts';
import { startRig } from './rig.ts';
import { tempDir } from './temp.ts';

/** All that Ann's agent says has this word in it. */
export const WORD = 'zanzibar';

/** An owner with no name, the approvers Ann and Bob, and an agent token of Ann's. Each device has push on. */
export async function startTeam(floor?) {
  const rig = await startRig({ tole: undefined, toleToken: undefined });
  const owner = rig.subscriber('owner', { name: 'Desk' });
  const ann = rig.subscriber('approver', { name: 'Pixel', person: 'Ann' });
  const bob = rig.subscriber('approver', { name: 'iPhone', person: 'Bob' });
  const { token, agent } = rig.relay.agents.add('laptop', undefined, 'Ann', floor);
  const asAgent = async (path, body) => {
    const reply = await apiClient(rig.url, token)('POST', `/agent/${path}`, body);
    if (reply.status >= 300) throw new Error(JSON.stringify(reply.body));
    return reply.body;
  };
  const folder = tempDir();
  const session = { agent: 'claude', id: 'one', host: `${WORD}-host`, folder };
  const link = (path, body) => asAgent(`terminal/${path}`, { version: LINK_VERSION, ...body });
  const report = (event) => link('report', { session, events: [{ at: rig.clock.now(), event }] });
  const newest = () => rig.state().approvals.findLast(({ status }) => status === 'pending');
  let prompts = 0;

  return {
    ...{ rig, owner, ann, bob, agent, token, asAgent, link, report, session },
    sessionId: `${agent.id}.one`,
    /** A question from a script with Ann's token. */
    async ask(fields = {}) {
      await asAgent('ask', { question: `Deploy ${WORD}?`, waitSeconds: 0, ...fields });
      return newest();
    },
    /** A prompt from her agent in a terminal. `key` is what the agent waits on. */
    async prompt(command = `make ${WORD}`) {
      const key = `key-${prompts++}`;
      const described = await describeAct(
        { kind: 'command', tool: 'Bash', command },
        { folder, workspace: folder },
      );
      await link('ask', { session, key, at: rig.clock.now(), ...described });
      return { ...rig.approval(`${agent.id}.${key}`), key };
    },
  };
}

export const answer = ({ api }, { id, digest }, decision = 'allow', more = {}) =>
  api('POST', `/api/approvals/${id}/decision`, { decision, digest, ...more });
