import { setImmediate as nextTurn } from 'node:timers/promises';
import { MINUTE } from '../../support/rig.ts';
import { wiredNtfy, wiredNtfyPhone } from '../../support/wired-ntfy.ts';
import { checkOffered, checkReply } from './invariants.ts';
import { foldedCard, pushed, seenIn } from './seen.ts';

/** Two phones, a viewer and an ntfy channel of each kind. Each acts on what it last saw, which may be out of date. */
export async function gatherPeople(world) {
  const { rig, dice, count } = world;
  const phones = ['approver', 'owner'].map((role) => rig.pair(role, role));
  world.ownerToken = phones[1].token;
  const viewer = rig.pair('viewer');
  const { messages } = await wiredNtfy(rig);
  const alone = await wiredNtfyPhone(rig);
  const cards = [];
  const made = [];
  const recent = (items) => items.at(-1 - dice.below(Math.min(items.length, 6)));

  function send(tap) {
    const { call } = world;
    const { ask, token, path, body } = tap;
    const sent = { ...tap, at: rig.clock.now() - (body?.ageMs ?? 0), round: world.entryOf(ask).round };
    ask.taps.push(sent);
    call(token, 'POST', path, body).then(async (reply) => {
      if (world.call !== call) return count('replies', 'lost in a restart');
      count('replies', `${reply.status} ${reply.body.error?.code ?? ''}`.trim());
      // An agent reads its pipe a moment after the relay has written to it.
      await nextTurn();
      checkReply(world, sent, reply);
    });
  }

  function tap(approval, shown: string, verdict: string, request) {
    const ask = world.askOf(approval);
    // Classic tole asks again by itself after an allow that lost. The model has no record of those.
    if (!ask) return;
    const given = { ask, seen: seenIn(shown, ask), verdict, entitled: true, answer: {}, ...request };
    checkOffered(world, ask, given);
    made.push(given);
    // A request that hangs on the way arrives late, and may be overtaken.
    if (request.delayMs) rig.clock.after(request.delayMs, () => world.call && send(given));
    else send(given);
    return given;
  }

  /** Now and then a part that the card does not offer, or none where one is needed. */
  function partsFor({ boxId, questions, ruleOffers }, verdict: string) {
    const note = dice.chance(boxId === 'desk' ? 0.4 : 0.05) ? `note ${made.length}` : undefined;
    if (verdict === 'deny') return { note: boxId === 'desk' ? note : undefined };
    const remember = dice.chance(ruleOffers ? 0.5 : 0.03) ? 'command' : undefined;
    const answers = questions?.map(({ id, options, freeText }) => ({
      questionId: id,
      optionIds: [dice.chance(0.9) ? dice.pick(options).id : 'never offered'],
      text: freeText ? `words ${made.length}` : undefined,
    }));
    const rememberFor = remember && dice.chance(ruleOffers?.[0].project ? 0.7 : 0.05) ? 'project' : undefined;
    return { note, remember, rememberFor, answers: dice.chance(0.9) ? answers : undefined };
  }

  function tapCard(
    card,
    verdict: string,
    { token = dice.pick(phones).token, digest = card.digest, ageMs = undefined, ...rest } = {},
  ) {
    const path = `/api/approvals/${card.id}/decision`;
    // A program that calls the API need give its answers no id.
    const answerId = rest.delayMs !== undefined || dice.chance(0.8) ? `answer-${made.length}` : undefined;
    const body = { decision: verdict, ...partsFor(card, verdict), digest, answerId, ageMs };
    return tap(card, foldedCard(card), verdict, { token, path, body, ...rest });
  }

  function withCard(act) {
    const pending = rig.state().approvals.filter(({ status }) => status === 'pending');
    if (pending.length > 0) cards.push(dice.pick(pending));
    const card = dice.chance(0.8) ? cards.at(-1) : recent(cards);
    if (card) act(card);
    return card !== undefined;
  }

  async function withdraw({ ask, token, path, body, answer }) {
    const { call } = world;
    if (call) ask.excuses++;
    const reply = await call?.(token, 'POST', path.replace(/decision$/, 'withdrawal'), {
      answerId: body.answerId,
    });
    count('withdrawals', `${reply?.status ?? 'relay down'}`);
    if (reply?.status === 200) answer.withdrawn = true;
  }

  function sendThenWithdraw(card) {
    const sent = tapCard(card, anyVerdict(), { delayMs: dice.pick([0, dice.below(3_000)]) });
    if (sent) rig.clock.after(dice.below(2_000), () => withdraw(sent));
  }

  function allowedLongAgo(card) {
    const sent = tapCard(card, 'allow', { ageMs: dice.pick([14.95, 16]) * MINUTE });
    if (sent) sent.ask.excuses++;
  }

  const askIn = (message) => world.askOf(rig.relay.inbox.get(message.sequence_id));
  const anyVerdict = () => (dice.chance(0.6) ? 'allow' : 'deny');

  // Each gives false when there was nothing to act on.
  return {
    tap: () => withCard((card) => tapCard(card, anyVerdict())),
    race: () => withCard((card) => [anyVerdict(), 'deny', 'allow'].map((verdict) => tapCard(card, verdict))),
    sendThenWithdraw: () => withCard(sendThenWithdraw),
    tapLongAgo: () => withCard(allowedLongAgo),
    viewerTaps: () => withCard((card) => tapCard(card, 'allow', { token: viewer.token, entitled: false })),
    wrongDigest: () => withCard((card) => tapCard(card, 'allow', { digest: 'other', entitled: false })),

    /** Only that phone can have made a project's rule, so they all end with it. */
    replaceOwner() {
      if (world.diskIsFull) return false;
      const lost = phones[1];
      phones[1] = rig.pair('owner', `owner ${lost.device.id}`);
      world.ownerToken = phones[1].token;
      rig.relay.devices.revoke(lost.device.id);
      for (const [key, until] of world.projectRules)
        world.projectRules.set(key, Math.min(until, rig.clock.now()));
    },

    /** An allow of the card that the relay has for `ask`, if it has one yet. */
    allow(ask) {
      const entry = world.entryOf(ask);
      if (entry) tapCard(rig.relay.inbox.view(entry), 'allow');
    },

    /** Of every push, whether or not anyone pressed it. */
    checkPushes() {
      for (const message of [...messages, ...alone.messages()]) {
        const ask = message.actions?.some(({ label }) => label.startsWith('Approve')) && askIn(message);
        if (ask) checkOffered(world, ask, { verdict: 'allow', seen: seenIn(pushed(message), ask) });
      }
    },

    repeat() {
      if (made.length > 0) send(recent(made));
      return made.length > 0;
    },

    /** The relay hears of it when it next reads the reply topic, which may be much later. */
    pressThroughNtfy() {
      const message = recent(alone.messages().filter(({ actions }) => actions));
      const ask = message && askIn(message);
      if (!ask) return false;
      const button = dice.pick(message.actions);
      const { label } = button;
      const seen = seenIn(pushed(message), ask);
      const verdict = label === 'Deny' ? 'deny' : 'allow';
      if (label !== 'Read it' && label !== 'More') {
        ask.taps.push({ seen, verdict, label, entitled: true, answer: {}, at: rig.clock.now() });
        // It may be nearly too old by the time that the relay reads it.
        if (verdict === 'allow') ask.excuses++;
      }
      if (dice.chance(0.4)) dice.pick([alone.server.goSilent, alone.server.hangUp])();
      alone.post(button);
    },

    pressButton() {
      const message = recent(messages.filter(({ actions }) => actions));
      const button = message && dice.pick(message.actions.filter(({ action }) => action === 'http'));
      if (!button) return false;
      const request = { token: button.headers.Authorization.split(' ')[1], path: '/ntfy/decision' };
      const verdict = button.label === 'Deny' ? 'deny' : 'allow';
      tap(rig.relay.inbox.get(message.sequence_id), pushed(message), verdict, {
        ...request,
        label: button.label,
      });
      return true;
    },
  };
}
