import { addScriptedAgent } from '../../support/acp/rig.ts';
import { afterTest } from '../../support/cleanup.ts';
import { createGurtosMachine } from '../../support/gurtos/machine.ts';
import { TOLE_URL } from '../../support/rig.ts';
import { createToleMachine } from '../../support/tole/machine.ts';
import { startCaller, startHook, WORKSPACE } from './callers.ts';

// One face for each kind of box. `ask` gives the new remote id, and `status` is undefined once the box has forgotten it.

/** It fits on a card's line, and two of them are more than a push shows. */
const LONG_NAME = 'long-name-'.repeat(13);

const verdictOf = (status: string) => (status === 'approved' ? 'allow' : 'deny');

function toleBox(name: string, id: string, url: string, tole, dice) {
  const isDelegated = ({ remoteId }) => remoteId.startsWith('dap-');
  return {
    ...{ name, id, url, handle: tole.handle },
    ask(text: string, sessionId?: string) {
      if (!sessionId && tole.generation === 'current' && dice.chance(0.3))
        return tole.askDelegated({ display: text }).id;
      const live = sessionId !== undefined || dice.chance(0.9);
      return tole.ask({ tool: 'run_command', description: `run: ${text}`, sessionId, live }).id;
    },
    sessionOf: ({ remoteId }) => tole.row(remoteId)?.sessionId,
    status: ({ remoteId }) => tole.row(remoteId)?.status.replace('allowed', 'approved'),
    answer: ({ remoteId }, status) => tole.decideElsewhere(remoteId, verdictOf(status)),
    end: ({ remoteId }) => tole.expire(remoteId),
    rewrite: (ask, text: string) =>
      isDelegated(ask) && tole.askDelegated({ id: ask.remoteId, display: text }),
    restart: () => tole.restart(),
    failAfterApplying(deliver) {
      const lift = tole.fault(/decision$/, 'audit-500', { times: 1 });
      return deliver().finally(lift);
    },
  };
}

function gurtosBox(id: string, gurtos, dice) {
  const approvals = new Map();
  const of = ({ remoteId }) => approvals.get(remoteId);
  return {
    ...{ name: 'GurtOS', id, url: gurtos.url, handle: gurtos.handle },
    ask(text: string) {
      const task = gurtos.addTask();
      const approval = dice.chance(0.5)
        ? gurtos.ask(task, { question: text })
        : gurtos.spend(task, { cents: 900, purpose: text });
      approvals.set(approval.id, approval);
      return approval.id;
    },
    status: (ask) => (of(ask)?.by === 'task ended' ? 'withdrawn' : of(ask)?.state),
    answer: ({ remoteId }, status) => gurtos.answerThere(remoteId, status === 'approved'),
    end: (ask) => gurtos.finish(of(ask).task),
    restart() {
      if (dice.chance(0.7)) return gurtos.dropStreams();
      approvals.clear();
      gurtos.reinstall({ keepDevices: true });
    },
    failAfterApplying: (deliver) => deliver().then(() => ({ status: 500, body: { error: 'injected' } })),
  };
}

function deskBox(rig, dice) {
  const row = ({ remoteId }) => rig.relay.store.get('SELECT * FROM desk_questions WHERE id = ?', remoteId);
  return {
    ...{ name: 'desk', id: 'desk' },
    ask: (question: string) =>
      rig.relay.desk.apiFor().ask({
        question,
        timeoutSeconds: dice.pick([undefined, 20, 600]),
        ...dice.pick([{}, { choices: ['a', 'b'] }, { choices: ['a', 'b', 'c'], multiple: true, text: true }]),
      }).id,
    /** What its caller is told. */
    reply: (ask) => rig.relay.desk.apiFor().awaitAnswer(row(ask), 0),
    status: (ask) => row(ask).status,
    end: (ask) => rig.relay.desk.apiFor().withdraw({ key: row(ask).key }),
  };
}

function spendingDesk(rig, dice) {
  const callers = new Map();
  const particulars = new Map();
  return {
    ...deskBox(rig, null),
    name: 'desk, spending under a lease',
    ask(text: string) {
      const account = dice.pick([undefined, 'payroll', LONG_NAME]);
      const caller = startCaller(rig, text, account && { account });
      particulars.set(caller.questionId, account ? [account] : []);
      callers.set(caller.questionId, caller);
      return caller.questionId;
    },
    particularsOf: ({ remoteId }) => particulars.get(remoteId),
    callerOf: ({ remoteId }) => callers.get(remoteId),
    end: undefined,
    reply: undefined,
  };
}

async function acpBox(rig, dice) {
  // Its workspace counts as another machine's, so that no read of a real disk comes between the model's events.
  const request = { preset: undefined, command: ['claude-agent-acp', 'ssh'] };
  const { agent, boxId } = await addScriptedAgent(rig, 'claude', { request });
  const runs = new Map();
  const said = ({ remoteId }) => JSON.stringify(agent.sessions[runs.get(remoteId).id].history);
  return {
    ...{ name: 'ACP agent', id: boxId },
    /** Undefined when all its sessions are busy. */
    async ask(text: string) {
      const start = { requestId: text.padEnd(8, '-'), goal: `run ${text}` };
      const { id } = await rig.settle(rig.relay.sessions.start(boxId, start, 'owner'));
      await rig.advance();
      const entry = id && rig.relay.inbox.ledger.lastOfSession(boxId, id);
      if (entry) runs.set(entry.remoteId, { id, child: rig.processes.children.at(-1) });
      return entry?.remoteId;
    },
    status(ask) {
      if (agent.ran.includes(ask.text)) return 'approved';
      if (said(ask).includes('I was not allowed')) return 'denied';
      return runs.get(ask.remoteId).child.running && !said(ask).includes('failed') ? 'pending' : 'withdrawn';
    },
    end({ remoteId }) {
      const { id, child } = runs.get(remoteId);
      if (dice.chance(0.5)) child.exit(1);
      else rig.relay.sessions.cancel({ boxId, id }).catch(() => {});
    },
  };
}

function terminalBox(rig, dice) {
  const hooks = new Map();
  const particulars = new Map();
  return {
    ...{ name: 'agent in a terminal', id: 'claude_terminal' },
    /** As after a `cd`, or with an input beside the command. */
    async ask(text: string) {
      const folder = dice.pick([undefined, `${WORKSPACE}/envs/prod`, '/etc', `${WORKSPACE}/${LONG_NAME}`]);
      const setting = dice.pick([undefined, 'dangerouslyDisableSandbox', `${LONG_NAME}flag`]);
      particulars.set(text, [folder, setting].filter(Boolean));
      hooks.set(text, await startHook(rig, text, { folder, settings: setting && { [setting]: true } }));
      return text;
    },
    particularsOf: ({ remoteId }) => particulars.get(remoteId),
    status: ({ remoteId }) => hooks.get(remoteId).status,
    end: ({ remoteId }) => hooks.get(remoteId).giveUp({ saysSo: dice.chance(0.5) }),
  };
}

/** Adds a classic tole, a GurtOS, an ACP agent and a terminal to the rig's current tole and desk. */
export async function connectBoxes(rig, dice) {
  const classic = createToleMachine({ generation: 'classic', now: rig.clock.now });
  afterTest(classic.stop);
  const gurtos = createGurtosMachine({ clock: rig.clock });
  const classicUrl = 'http://classic.test';
  rig.network.hosts.set(classicUrl, classic.handle).set(gurtos.url, gurtos.handle);
  const add = async (request) => (await rig.settle(rig.relay.catalog.add(request))).id;
  return [
    toleBox('current tole', 'tole', TOLE_URL, rig.tole, dice),
    toleBox('classic tole', await add({ url: classicUrl, token: classic.token }), classicUrl, classic, dice),
    gurtosBox(await add({ url: gurtos.link() }), gurtos, dice),
    deskBox(rig, dice),
    spendingDesk(rig, dice),
    await acpBox(rig, dice),
    terminalBox(rig, dice),
  ];
}
