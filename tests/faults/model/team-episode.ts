import { limits } from '#protocol/limits.ts';
import { afterTest } from '../../support/cleanup.ts';
import { MINUTE, startRig, TOLE_URL } from '../../support/rig.ts';
import { wiredNtfy, wiredNtfyPhone } from '../../support/wired-ntfy.ts';
import { directClient } from '../direct-client.ts';
import { createDice } from './dice.ts';
import { foldedCard, TEXT } from './seen.ts';
import { connectTeamBoxes } from './team-boxes.ts';
import { gatherTeam } from './team-roster.ts';
import { wrap } from './wrap.ts';

const peopleIn = (allows) => new Set(allows.map(({ person }) => person)).size;

/** The most that the relay may count: allows of this text, not withdrawn, from devices that are still that person's. */
const mayCount = (ask, text = ask.text) =>
  ask.allows.filter(
    ({ tap: { device, seen }, person, isWithdrawn }) =>
      seen === text && !isWithdrawn && device.isPaired && device.person === person,
  );

/** The least that it must: those that it took, and that nothing has since put in doubt. */
const mustCount = (ask) => mayCount(ask).filter(({ isTaken, isInDoubt }) => isTaken && !isInDoubt);

function doubt(ask, isAffected = (_allow) => true) {
  for (const allow of ask.allows.filter(isAffected)) allow.isInDoubt = true;
}

async function createTeamWorld(seed: string, count, undos) {
  const rig = await startRig();
  const dice = createDice(seed);
  const asks = new Map();
  const violations: string[] = [];
  let texts = 0;

  const world = {
    ...{ rig, dice, asks, violations, count },
    /** On a class, since a restart makes new boxes. */
    wrap: ({ prototype }, name: string, around) => undos.unshift(wrap(prototype, name, around)),
    roster: gatherTeam({ rig, dice }),
    call: undefined,
    healed: false,
    newText: () => `job-${++texts}-end`,
    entryOf: ({ box, remoteId }) => rig.relay.inbox.ledger.find(box.id, remoteId),
    askOf: ({ boxId, remoteId }) => asks.get(`${boxId} ${remoteId}`),
    waiting: () =>
      [...asks.values()].filter((ask) => {
        ask.isOver ||= ask.box.status(ask) !== 'pending';
        return !ask.isOver;
      }),

    /** After each start. Nothing else opens the database, and locking it for each query is slow. */
    connect() {
      rig.relay.store.run('PRAGMA locking_mode = EXCLUSIVE');
      world.call = directClient(rig.relay);
    },

    insist(holds: unknown, promise: string, { box, remoteId, text }) {
      if (!holds) violations.push(`${promise}: ${box.name} ${remoteId} (${text})`);
    },

    async ask(box, text = world.newText(), sessionId = undefined) {
      const asked = await box.ask(text, sessionId);
      count('counted asks', asked ? box.name : 'refused');
      if (!asked) return false;
      const ask = { box, text, ...asked, allows: [], wasShort: world.roster.isShort(asked) };
      asks.set(`${box.id} ${ask.remoteId}`, ask);
    },

    posted(boxId: string, remoteId: string, verdict: string, text: string) {
      const ask = world.askOf({ boxId, remoteId });
      if (!ask) return;
      if (verdict === 'deny')
        return world.insist(ask.isContested || ask.wasShort, 'denied with no cause', ask);
      ask.wasPosted = true;
      world.insist(peopleIn(mayCount(ask, text)) >= ask.needed, 'allowed by too few people', ask);
    },
  };
  world.connect();
  return Object.assign(world, { boxes: await connectTeamBoxes(world) });
}

/** What people do in the app. Each acts on a card that may be out of date, and anyone tries anything. */
function hands(world) {
  const { rig, dice, roster, count } = world;
  const made = [];

  function send(tap) {
    const { ask, device, card, decision, answerId } = tap;
    const { person } = device;
    const ageMs = rig.clock.now() - tap.at;
    const isSpent =
      tap.isTaken || ask.allows.some((old) => old.tap === tap && old.person === person && old.isWithdrawn);
    const isEntitled = roster.mayAllow(device, ask);
    const allow = { tap, person };
    if (decision === 'deny') ask.isContested ||= isEntitled || (device.isPaired && device.role === 'owner');
    else if (isEntitled && !isSpent && ageMs < limits.allowShelfLifeMs) ask.allows.push(allow);
    const body = { decision, answerId, ageMs, digest: card.digest };
    return world
      .call(device.token, 'POST', `/api/approvals/${card.id}/decision`, body)
      .then(({ status, body }) => {
        count('replies to a team', `${status} ${body.error?.code ?? ''}`.trim());
        if (status < 300) tap.isTaken = allow.isTaken = true;
        return status;
      });
  }

  function tap(ask, decision: string, device = undefined, { isFresh = dice.chance(0.85), ageMs = 0 } = {}) {
    const entry = world.entryOf(ask);
    if (entry && (isFresh || !ask.card)) ask.card = rig.relay.inbox.view(entry);
    const { card } = ask;
    if (!card) return false;
    world.insist(!card.ruleOffers, 'offered a rule', ask);
    device ??= (dice.chance(0.75) && dice.pick(roster.ableFor(ask))) || dice.pick(roster.everPaired);
    const seen = TEXT.exec(foldedCard(card))?.[0];
    made.push({
      ask,
      device,
      card,
      seen,
      decision,
      answerId: `answer-${made.length}`,
      at: rig.clock.now() - ageMs,
    });
    return send(made.at(-1));
  }

  /** One answer by its id or, from any of their devices, whatever that person has allowed. */
  async function withdraw(tap, byId: boolean) {
    const { ask, card, answerId } = tap;
    const { person } = tap.device;
    const device = byId ? tap.device : dice.pick(roster.ableFor({ named: [person] }));
    if (!device) return false;
    const meant = ask.allows.filter((allow) => (byId ? allow.tap === tap : allow.person === person));
    // After a denial that is taken back, everyone answers again.
    doubt(ask, (allow) => ask.isContested || allow.person === person || allow.tap === tap);
    const path = `/api/approvals/${card.id}/withdrawal`;
    const { status } = await world.call(device.token, 'POST', path, byId ? { answerId } : {});
    count('withdrawals in a team', `${status}`);
    if (status === 200) for (const allow of meant) allow.isWithdrawn ||= card.id === allow.tap.card.id;
  }

  return {
    tap,
    send,
    withdraw,
    recent: (among = 8) => made.at(-1 - dice.below(Math.min(made.length, among))),
  };
}

async function possibleEvents(world, { tap, send, withdraw, recent }) {
  const { rig, dice, roster, boxes } = world;
  const tole = boxes.find(({ rewrite }) => rewrite);
  const direct = await wiredNtfy(rig, { person: 'ops' });
  const alone = await wiredNtfyPhone(rig, { person: 'ops' });
  const onWaiting = (act) => () => {
    const ask = dice.pick(world.waiting().slice(-4));
    return ask ? void act(ask) : false;
  };
  const onRecent = (act) => () => {
    const earlier = recent();
    return earlier ? act(earlier) : false;
  };

  /** Mostly of a device that has just answered. */
  const change = (name: string) => () => {
    const taken = roster[name](dice.chance(0.7) ? recent()?.device : undefined);
    for (const ask of world.asks.values()) {
      const hit = ask.allows.filter(({ tap }) => taken.includes(tap.device)).map(({ person }) => person);
      doubt(ask, ({ person }) => hit.includes(person));
      ask.wasShort ||= roster.isShort(ask);
    }
  };

  /** Someone then allows the old text or, once the relay has seen it, the new one. */
  async function rewrite() {
    const ask = dice.pick(world.waiting().filter((ask) => ask.box === tole && mustCount(ask).length > 0));
    const text = world.newText();
    if (!ask || !tole.rewrite(ask, text)) return false;
    ask.text = text;
    await rig.advance(dice.pick([0, 1_000]));
    tap(ask, 'allow', undefined, { isFresh: dice.chance(0.5) });
  }

  function outage() {
    rig.network.down.add(TOLE_URL);
    rig.clock.after(dice.below(15_000), () => rig.network.down.delete(TOLE_URL));
  }

  /** An allow is withdrawn behind a denial that cannot be sent, and then the denial is. */
  async function secondThoughts() {
    const ask = world.waiting().findLast((ask) => ask.box === tole && mustCount(ask).length > 0);
    if (!ask) return false;
    outage();
    tap(ask, 'deny', dice.pick(roster.ableFor(ask)));
    const denial = recent(1);
    await rig.advance(1);
    if (dice.chance(0.7)) await withdraw(dice.pick(ask.allows).tap, dice.chance(0.5));
    await withdraw(denial, true);
  }

  /** One person's allow makes a rule, and the same command then needs a count. */
  async function underRule() {
    const text = world.newText();
    const remoteId = tole.run(text);
    await rig.advance(1_000);
    const [card, device] = [rig.approval(remoteId), dice.pick(roster.ableFor({}))];
    if (!card || !device) return false;
    const body = { decision: 'allow', digest: card.digest, remember: 'command' };
    await rig.settle(world.call(device.token, 'POST', `/api/approvals/${card.id}/decision`, body));
    if (!rig.relay.inbox.rules.all().some(({ command }) => command === text)) return false;
    await world.ask(tole, text, card.sessionId);
  }

  /** A topic is in ops's name, and may deny for them. */
  function press() {
    const isDirect = dice.chance(0.5);
    const message = (isDirect ? direct.messages : alone.messages()).findLast(({ actions }) => actions);
    const ask = message?.sequence_id && world.askOf(rig.relay.inbox.ledger.get(message.sequence_id) ?? {});
    const button = ask && dice.pick(message.actions.filter(({ action }) => action === 'http'));
    if (!button) return false;
    world.insist(!button.label.startsWith('Approve'), 'offered Approve to a topic', ask);
    ask.isContested ||= button.label === 'Deny' && (ask.named?.includes('ops') ?? true);
    if (isDirect) void world.call(button.headers.Authorization.split(' ')[1], 'POST', '/ntfy/decision');
    else alone.post(button);
  }

  async function restart() {
    await rig.stop();
    await rig.advance(dice.below(3_000));
    await rig.restart();
    world.connect();
  }

  /** Only the allow that completes a count can grow too old at the relay. */
  function sleep() {
    for (const ask of world.waiting()) if (peopleIn(mayCount(ask)) >= ask.needed) doubt(ask);
    rig.clock.skip(16 * MINUTE);
  }

  return {
    ask: [30, () => world.ask(dice.pick(boxes))],
    'ask that a rule would cover': [2, underRule],
    'time passes': [10, () => rig.advance(dice.below(1_500))],
    allow: [90, onWaiting((ask) => tap(ask, 'allow'))],
    'allow that is too old': [2, onWaiting((ask) => tap(ask, 'allow', undefined, { ageMs: 16 * MINUTE }))],
    denial: [3, onWaiting((ask) => tap(ask, 'deny'))],
    'answer sent again': [15, onRecent((earlier) => void send(earlier))],
    withdrawal: [14, onRecent((earlier) => withdraw(earlier, dice.chance(0.5)))],
    'denial withdrawn': [3, secondThoughts],
    'ntfy press': [3, press],
    'text changed': [12, rewrite],
    'device paired': [8, change('pair')],
    'device revoked': [4, change('revoke')],
    'device reassigned': [4, change('reassign')],
    'person removed': [0.5, change('removePerson')],
    'box outage': [4, outage],
    'relay restart': [2, restart],
    'quarter of an hour asleep': [0.5, sleep],
  };
}

/** With every fault lifted, only the people who are still missing allow, and that has to be enough. */
async function checkAtRest(world, { tap }) {
  const { rig, roster, insist } = world;
  world.healed = true;
  await rig.advance(45_000);
  for (const ask of world.waiting().filter((ask) => !roster.isShort(ask)))
    for (const device of roster.ableFor(ask)) {
      const sure = mustCount(ask);
      if (peopleIn(sure) >= ask.needed || ask.box.status(ask) !== 'pending') break;
      if (sure.some(({ person }) => person === device.person)) continue;
      await rig.settle(Promise.resolve(tap(ask, 'allow', device, { isFresh: true })));
    }
  await rig.advance(5_000);

  for (const ask of world.asks.values()) {
    const status = ask.box.status(ask);
    world.count('outcomes in a team', status);
    insist(status !== 'approved' || ask.wasPosted, 'allowed unseen by the model', ask);
    // A hook that is refused when it asks again is left to its terminal.
    if (ask.hook && ask.wasShort) continue;
    if (roster.isShort(ask)) insist(status !== 'pending', 'waits for people who are gone', ask);
    else
      insist(
        ['approved', 'denied', 'expired'].includes(status),
        `${status} though its count was reached`,
        ask,
      );
  }
}

/** As `playEpisode`, with requests that name their approvers or need several. */
export async function playTeamEpisode(seed: string, approvals: number, count, weights = {}) {
  const undos = [];
  function unwrap() {
    for (const undo of undos.splice(0)) undo();
  }
  // An episode that times out must not leave them to other tests.
  afterTest(unwrap);
  try {
    const world = await createTeamWorld(seed, count, undos);
    const people = hands(world);
    const events = await possibleEvents(world, people);
    for (const [name, weight] of Object.entries(weights)) events[name][0] = weight;
    while (world.asks.size < approvals) {
      const name = world.dice.weighted(events);
      if ((await events[name][1]()) !== false) count('events in a team', name);
      await world.rig.advance(1);
    }
    await checkAtRest(world, people);
    await world.rig.stop();
    return world.violations;
  } finally {
    unwrap();
  }
}
