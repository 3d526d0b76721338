import { searchSteps } from '../../../server-push-relay/inbox/search.ts';
import { MINUTE } from '../../support/rig.ts';
import { holdConversations } from './conversations.ts';
import { checkAtRest, ruleKey } from './invariants.ts';
import { LONGEST_DELAY_MS } from './link.ts';
import { gatherPeople } from './people.ts';
import { nearly, projectKey } from './projects.ts';
import { createWorld } from './world.ts';

/** Each has a weight, and gives false when it could not happen. */
function possibleEvents(world, people, talk) {
  const { rig, dice, boxes, asks } = world;
  const remote = boxes.filter(({ url }) => url);
  const usable = () => (world.diskIsFull ? remote : boxes);

  const onWaiting = (control: string, act) => () => {
    const waiting = [...asks.values()].filter(
      (ask) => ask.box[control] && usable().includes(ask.box) && ask.box.status(ask) === 'pending',
    );
    return waiting.length > 0 && act(dice.pick(waiting));
  };

  function answerOnBox(ask) {
    ask.outcome = dice.pick(['approved', 'denied']);
    // After a post with no reply, the relay cannot tell this allow from its own.
    if (ask.outcome === 'approved' && world.entryOf(ask)?.postedAt) world.expectRule(ask);
    ask.box.answer(ask, ask.outcome);
  }

  function rewrite(ask) {
    const text = world.newText();
    if (!ask.box.rewrite(ask, text)) return false;
    Object.assign(ask, { text, texts: [...ask.texts, text], excuses: ask.excuses + 1 });
    if (dice.chance(0.5)) people.allow(ask);
  }

  /** The box gives the id of a request that it has settled to another. */
  function reuse() {
    const settled = [...asks.values()].filter(
      (ask) => ask.box.rewrite && ask.outcome && ask.remoteId.startsWith('dap-'),
    );
    if (settled.length === 0) return false;
    const ask = settled.at(-1);
    const { text, texts, outcome, byRelay } = ask;
    ask.past.push({ text, texts, outcome, byRelay });
    Object.assign(ask, { outcome: undefined, byRelay: false, accepted: undefined, runs: 0 });
    rewrite(ask);
  }

  /** Mostly a command that a rule covers, and sometimes its near miss: another command, or another session. */
  function askAgain() {
    const onTole = [...asks.values()].filter(({ sessionId, situation }) => sessionId && !situation);
    const earlier =
      onTole.findLast((ask) => world.rules.has(ruleKey(ask)) && dice.chance(0.5)) ?? onTole.at(-1);
    if (!earlier) return false;
    const { box, text, sessionId } = earlier;
    return world.ask(box, dice.chance(0.8) ? text : undefined, dice.chance(0.8) ? sessionId : undefined);
  }

  /** By either agent. */
  function askInProject() {
    const ruled = [...asks.values()].filter(({ projectKey }) => world.projectRules.has(projectKey));
    if (world.diskIsFull) return false;
    const box = dice.pick(boxes.filter(({ factsOf }) => factsOf));
    const earlier = dice.pick(ruled);
    return earlier ? world.ask(box, earlier.text, nearly(dice, earlier.situation)) : world.ask(box);
  }

  function endRule() {
    const rule = dice.pick(rig.relay.inbox.rules.all());
    if (!rule || world.diskIsFull) return false;
    rig.relay.inbox.rules.end(rule.id);
    const ended = { box: { id: rule.boxId }, sessionId: rule.sessionId, text: rule.command };
    if (rule.project) world.projectRules.set(projectKey(rule.project, rule.command), rig.clock.now());
    else world.rules.set(ruleKey(ended), rig.clock.now());
  }

  function killCaller(ask) {
    ask.box.callerOf(ask).alive = false;
    if (dice.chance(0.4)) people.allow(ask);
  }

  function outage({ url }) {
    rig.network.down.add(url);
    rig.clock.after(dice.below(15_000), () => rig.network.down.delete(url));
  }

  /** It begins with allows that cannot be sent, or none would be left to grow old. */
  async function sleep() {
    remote.forEach(outage);
    [...asks.values()].slice(-10).forEach(people.allow);
    await rig.advance();
    for (const ask of asks.values()) if (world.entryOf(ask)?.status === 'sending') ask.excuses++;
    rig.clock.skip(dice.pick([14.9, 16]) * MINUTE);
  }

  return {
    ask: [100, () => world.ask(dice.pick(usable()))],
    'the same command again': [20, askAgain],
    'the same in a project': [30, askInProject],
    'owner’s phone replaced': [1, people.replaceOwner],
    'rule ended': [3, endRule],
    'time passes': [70, () => rig.advance(dice.below(1_500))],
    tap: [55, people.tap],
    'double tap': [20, people.repeat],
    'devices race': [15, people.race],
    'ntfy button': [25, people.pressButton],
    'press through ntfy': [25, people.pressThroughNtfy],
    'withdrawal after an unknown send': [15, people.sendThenWithdraw],
    'allow that waited on the phone': [4, people.tapLongAgo],
    'viewer taps': [4, people.viewerTaps],
    'wrong digest': [4, people.wrongDigest],
    'answered on the box': [7, onWaiting('answer', answerOnBox)],
    'expired or withdrawn': [7, onWaiting('end', (ask) => ask.box.end(ask))],
    'rewritten by the box': [25, onWaiting('rewrite', rewrite)],
    'id reused by the box': [6, reuse],
    'caller dies': [6, onWaiting('callerOf', killCaller)],
    'prompt or steering': [30, talk.say],
    'prompt sent again': [15, talk.retry],
    'agents go on': [15, talk.release],
    'terminal reports': [25, talk.type],
    'conversation read': [8, talk.read],
    'box restart': [2, () => dice.pick(remote).restart()],
    'box outage': [3, () => outage(dice.pick(remote))],
    'relay restart': [3, () => world.restartRelay(dice.below(3_000))],
    'quarter of an hour asleep': [1, sleep],
    'disk fills': [2, () => !world.diskIsFull && world.setDiskFull(true)],
    'disk is freed': [20, () => world.diskIsFull && world.setDiskFull(false)],
  };
}

/**
 * Plays random events until `approvals` have been asked, lifts every fault, and gives the promises that broke.
 * `weights` replaces those of the events that it names.
 */
export async function playEpisode(seed: string, approvals: number, count, weights = {}) {
  const world = await createWorld(seed, count);
  const { rig, dice, asks } = world;
  const people = await gatherPeople(world);
  const talk = await holdConversations(world);
  const events = possibleEvents(world, people, talk);
  for (const [name, weight] of Object.entries(weights)) events[name][0] = weight;
  while (asks.size < approvals) {
    const name = dice.weighted(events);
    if ((await events[name][1]()) !== false) count('events', name);
    await rig.advance();
  }

  world.healed = true;
  world.setDiskFull(false);
  await rig.advance(LONGEST_DELAY_MS + MINUTE);
  await talk.checkAtRest();
  world.history = [...searchSteps(rig.relay.store, { limit: Infinity })].flat();
  people.checkPushes();
  for (const ask of asks.values()) {
    await checkAtRest(world, ask);
    count('outcomes', world.entryOf(ask)?.status ?? 'gone before it was seen');
  }
  return world.violations;
}
