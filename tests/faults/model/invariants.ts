import { limits } from '../../../server-push-relay/protocol/limits.ts';

const STATUS_OF = { allow: 'approved', deny: 'denied' };
/** A post can be on its way for a while after the relay last checked its age. */
const IN_FLIGHT_MS = 30_000;

const isAnswer = (status) => status === 'approved' || status === 'denied';

/** What the box made of it. The desk has no link to watch, but it never forgets. */
const outcomeOn = (ask) => ask.outcome ?? ask.box.status(ask);

const tapsFor = (ask, status: string) =>
  ask.taps.filter(({ entitled, verdict }) => entitled && STATUS_OF[verdict] === status);

export function checkApplied({ insist, rig }, ask, status: string) {
  const taps = tapsFor(ask, status);
  if (status === 'denied') return insist(taps.length > 0, 'denied without a denial', ask);
  const informed = taps.filter(({ seen }) => seen === ask.text);
  insist(informed.length > 0, "allowed without a person's allow of this text", ask);
  const age = rig.clock.now() - informed.at(-1)?.at;
  // The desk's answers are only read at the end, so their age is not known.
  insist(
    !ask.box.url || !(age > limits.allowShelfLifeMs + IN_FLIGHT_MS),
    'sent an allow that was too old',
    ask,
  );
}

export function checkReply({ insist }, tap, { status, body }) {
  const { ask, verdict, round } = tap;
  insist(status !== 500, 'a tap got a 500', ask);
  if (status >= 300) return;
  insist(tap.entitled, 'accepted a tap that had no right', ask);
  if (status === 200)
    return insist(outcomeOn(ask) === STATUS_OF[verdict], 'confirmed what the box has not got', ask);
  insist((body.approval ?? body).status === 'sending', '202 for something other than sending', ask);
  insist(ask.accepted?.round !== round || ask.accepted.verdict === verdict, 'two answers both won', ask);
  ask.accepted = tap;
}

/** Once every fault is lifted and the relay has had time to catch up. */
export function checkAtRest(world, ask) {
  const { insist, entryOf } = world;
  const entry = entryOf(ask);
  const onBox = ask.box.status(ask);
  const outcome = outcomeOn(ask);
  if (!ask.box.url && isAnswer(onBox)) world.applied(ask, onBox);
  insist(ask.runs <= 1, 'applied twice', ask);

  if (onBox === 'pending') {
    insist(entry?.status === 'pending', `waiting on the box, but ${entry?.status} here`, ask);
    insist(entry?.content.detail.includes(ask.text), 'shows text that the box no longer has', ask);
  } else {
    insist(!entry || entry.settledAt !== null, 'left open though the box has settled it', ask);
  }
  if (!entry) return;
  if (isAnswer(entry.status)) insist(entry.status === outcome, `${entry.status} here, not on the box`, ask);
  else if (ask.byRelay)
    insist(/never confirmed|nothing ran/.test(entry.reason), 'hides that it was applied', ask);

  const { accepted } = ask;
  if (!accepted) return;
  if (entry.round > accepted.round)
    return insist(ask.excuses > 0, `asked again without cause (${entry.reason})`, ask);
  insist(onBox !== 'pending', 'an accepted answer was lost', ask);
  insist(!ask.byRelay || outcome === STATUS_OF[accepted.verdict], 'a later answer beat the first', ask);
}
