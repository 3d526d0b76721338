import { LINK_VERSION } from '#protocol/link.ts';
import { addScriptedAgent } from '../../support/acp/rig.ts';
import { TERMINAL_TOKEN } from '../direct-client.ts';

const WORD = /word-\d+-end/;
const RESEND_MS = 700;

const wordsIn = (texts: string[]) => texts.flatMap((text) => WORD.exec(text) ?? []);
const twice = (items: string[]) => items.filter((item, index) => items.indexOf(item) < index);
const textsOf = (entries, ...types: string[]) =>
  entries.filter(({ type }) => types.includes(type)).map(({ text }) => text);

/** An owner who prompts tole and an ACP agent, an agent in a terminal that reports, and a phone that follows them all. */
export async function holdConversations(world) {
  const { rig, dice, count } = world;
  const { token } = rig.pair('owner', 'talker');
  const request = { preset: undefined, command: ['codex-acp', 'ssh'], name: 'Talker' };
  const { agent, boxId } = await addScriptedAgent(rig, 'codex', { request });
  const terminal = { boxId: 'opencode_terminal', id: 'typed', followed: [] };
  const sessions = [];
  const sent = [];
  const events = [];
  let [words, acknowledged] = [0, 0];

  const newWord = () => `word-${++words}-end`;
  const pathOf = ({ boxId, id }) => `/api/boxes/${boxId}/sessions/${id}`;
  const insist = (holds: unknown, promise: string, session) =>
    holds || world.violations.push(`${promise}: ${session.boxId} ${session.id}`);

  async function send({ path, body }) {
    const reply = await world.call?.(token, 'POST', path, body);
    count('prompts', `${reply?.status} ${reply?.body.error?.code ?? ''}`.trim());
    const { session } = reply?.body ?? {};
    if (session && !sessions.some(({ id }) => id === session.id))
      sessions.push({ boxId: session.boxId, id: session.id, followed: [] });
  }

  /** As the link does: in order, until the relay has it, and now and then all over again, as after its own restart. */
  async function report() {
    const { length } = events;
    const from = dice.chance(0.2) ? Math.max(0, acknowledged - dice.below(40)) : acknowledged;
    const batch = events.slice(from, from + 50);
    const session = { agent: 'opencode', id: terminal.id };
    const body = { version: LINK_VERSION, session, standing: { shares: true }, events: batch };
    const { call } = world;
    const reply = await call?.(TERMINAL_TOKEN, 'POST', '/agent/terminal/report', body);
    if (world.call === call && reply?.status < 300)
      acknowledged = Math.max(acknowledged, from + batch.length);
    if (acknowledged < length) rig.clock.after(RESEND_MS, report);
  }

  async function readOn(session, entries: { seq: number }[]) {
    for (let hasMore = true; hasMore; ) {
      const after = entries.at(-1)?.seq ?? 0;
      const reply = await rig.settle(
        world.call(token, 'GET', `${pathOf(session)}/transcript?after=${after}`),
      );
      if (reply.status !== 200) break;
      entries.push(...reply.body.entries);
      hasMore = reply.body.hasMore;
    }
    return entries;
  }

  /** What the agent itself got and said, in order. */
  function recordOf({ boxId: box, id }) {
    if (box === 'tole') {
      const said = (role) =>
        rig.tole.entries(id).flatMap(({ payload }) => (payload.role === role ? payload.text : []));
      return { got: said('user'), said: said('assistant') };
    }
    const { history } = agent.sessions[id];
    const said = (kind) =>
      history.flatMap(({ sessionUpdate, content }) => (sessionUpdate === kind ? content.text : []));
    return { got: said('user_message_chunk'), said: said('agent_message_chunk') };
  }

  async function checkLog(session) {
    const entries = await readOn(session, []);
    const isSame = JSON.stringify(await readOn(session, session.followed)) === JSON.stringify(entries);
    insist(isSame, 'an entry that a phone had read was lost, changed or passed', session);
    insist(twice(entries.map(({ id }) => id)).length === 0, 'an id is in the log twice', session);
    count('logs', 'checked');
    return entries;
  }

  function checkPrompted(session, entries) {
    const { got, said } = recordOf(session);
    const lastOf = ({ turnId }) => entries.findLast((entry) => entry.turnId === turnId);
    const shown = entries.filter(
      (entry) => !entry.turnId || !['withdrawn', 'refused'].includes(lastOf(entry).status),
    );
    const prompts = wordsIn(textsOf(shown, 'user', 'steer'));
    const answers = wordsIn(textsOf(entries, 'assistant'));
    insist(twice(prompts).length === 0, `the log doubles the prompt ${twice(prompts)}`, session);
    for (const word of wordsIn(got))
      insist(prompts.includes(word), `the log lacks the prompt ${word}`, session);
    const inOrder = wordsIn(said).filter((word) => answers.includes(word));
    insist(`${answers}` === `${inOrder}`, `the log has the answers ${answers}, not ${inOrder}`, session);
    for (const end of entries.filter(({ status }) => status === 'answered')) {
      const [word] = wordsIn(
        textsOf(
          entries.filter(({ turnId }) => turnId === end.turnId),
          'user',
        ),
      );
      const answer = entries.find(({ id }) => id === end.parentId);
      insist(!word || answer?.text.includes(word), `the answer to ${word} is lost`, session);
    }
  }

  return {
    say() {
      const box = dice.pick(['tole', boxId]);
      const session = dice.chance(0.85) && sessions.findLast((session) => session.boxId === box);
      const word = newWord();
      const text = dice.chance(0.5) ? word : box === 'tole' ? `wait ${word}` : `say ${word} then wait`;
      const verb = box === 'tole' && dice.chance(0.3) ? 'steer' : 'prompt';
      const [path, field] = session
        ? [`${pathOf(session)}/${verb}`, 'text']
        : [`/api/boxes/${box}/sessions`, 'goal'];
      sent.push({ path, body: { requestId: `request-${word}`, [field]: text } });
      void send(sent.at(-1));
    },

    retry: () => sent.length > 0 && void send(dice.pick(sent.slice(-4))),

    release() {
      agent.release();
      rig.tole.release();
    },

    type() {
      const id = newWord();
      const last = events.at(-1)?.event.type ?? 'ended';
      const entry = { id, type: dice.pick(['assistant', 'call']), text: id };
      const next = dice.chance(0.7)
        ? { type: 'entry', entry }
        : { type: 'ended', id, status: 'cancelled', note: id };
      events.push({ at: rig.clock.now(), event: last === 'ended' ? { type: 'began', id, text: id } : next });
      if (acknowledged === events.length - 1) void report();
    },

    async read() {
      const session = dice.pick([terminal, ...sessions.slice(-3)]);
      await readOn(session, session.followed);
    },

    async checkAtRest() {
      this.release();
      await rig.advance(5_000);
      const typed = events.map(({ event }) => event.id ?? event.entry.id);
      const logged = wordsIn((await checkLog(terminal)).map(({ text }) => text));
      insist(`${logged}` === `${typed}`, `the log has ${logged}, not ${typed}`, terminal);
      for (const session of sessions) checkPrompted(session, await checkLog(session));

      const onTole = rig.tole.sessionIds().map((id) => ({ boxId: 'tole', id }));
      const onAgent = Object.keys(agent.sessions).map((id) => ({ boxId, id }));
      const repeated = twice(wordsIn([...onTole, ...onAgent].flatMap((session) => recordOf(session).got)));
      if (repeated.length > 0) world.violations.push(`sent twice: ${repeated}`);
    },
  };
}
