import type { Answer } from '#protocol/answer.ts';
import type { Approval, ApprovalContent, DecisionRequest } from '#protocol/approval.ts';
import type { Device } from '#protocol/device.ts';
import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import { describeOutcome } from '#protocol/outcome.ts';
import { type Act, statusFor } from '../boxes/box.ts';
import type { Boxes } from '../boxes/boxes.ts';
import type { Store } from '../store/store.ts';
import { repeat } from '../system/clock.ts';
import { maskAll } from '../system/mask/mask.ts';
import { Sleepers } from '../system/sleepers.ts';
import { attempt, type World } from '../system/world.ts';
import { repeats, tidyAnswer } from './answer.ts';
import { Courier } from './courier.ts';
import { type Answerer, answered, answerOf, askedAgain, type Entry, settled } from './entry.ts';
import { Ledger } from './ledger.ts';
import { type Mark, markedReport, markingOwnData } from './own-data.ts';
import { Reconciler } from './reconcile.ts';
import { answerKeyOf, isRetired, retireAnswer } from './retired-answers.ts';
import { offersOf } from './rule-scope.ts';
import { followRules, type KeptRule, Rules } from './rules.ts';
import { shortened, wholeView } from './views.ts';
import type { ApprovalView } from './why.ts';

type IsGated = (content: ApprovalContent, thresholdCents?: number, act?: Act) => boolean;

type Grantors = () => Device[];

const CONFIRM_WAIT_MS = 3_000;
const SWEEP_MS = 2_000;

function refusal(entry: Approval): NodError {
  const extra = { approval: entry };
  if (entry.status === 'pending') return new NodError('refused', entry.reason ?? 'Answer again.', extra);
  const message = [`${describeOutcome(entry)}.`, entry.reason].filter(Boolean).join(' ');
  const ended = entry.status === 'expired' || entry.status === 'withdrawn';
  return new NodError(ended ? 'too_late' : 'lost', message, extra);
}

function checkMode({ content }: Entry, { mode }: Answer, by: Answerer) {
  if (mode === undefined) return;
  if (!content.plan?.modes.some(({ id }) => id === mode))
    throw new NodError('invalid', 'That mode is not offered for this request.');
  if (!by.isOwner) throw new NodError('forbidden', 'Only an owner can choose a mode that may not ask.');
}

/** Once a secret in an answer is forgotten, only the device that gave it is taken to mean the same one. */
const stands = (entry: Entry, answer: Answer, { deviceId }: Answerer) =>
  (entry.status === 'sending' || entry.status === statusFor(answer.decision)) &&
  repeats(!entry.typed && entry.answeredByDeviceId === deviceId ? maskAll(answer) : answer, answerOf(entry));

/** What is pending, and who answered first. */
export class Inbox {
  readonly ledger: Ledger;
  readonly rules: Rules;
  readonly #store: Store;
  readonly #boxes: Boxes;
  readonly #world: World;
  readonly #isGated: IsGated;
  readonly #mark: Mark;
  readonly #grantors: Grantors;
  readonly #sleepers: Sleepers;
  readonly #couriers = new Map<Courier, string>();
  #stopSweeping = () => {};

  constructor(store: Store, boxes: Boxes, isGated: IsGated, grantors: Grantors, world: World) {
    this.#grantors = grantors;
    this.#isGated = isGated;
    this.#mark = markingOwnData(store.file);
    this.ledger = new Ledger(store, world.clock);
    this.rules = new Rules(store, world.clock);
    this.#store = store;
    this.#boxes = boxes;
    this.#world = world;
    this.#sleepers = new Sleepers(world.clock);
    const reconciler = new Reconciler(this.ledger);
    this.ledger.on('change', () => this.#sleepers.wakeAll());
    followRules(
      this.ledger,
      this.rules,
      (entry) => isGated(entry.content, 0, entry.act),
      this.#allowByRule.bind(this),
      world,
    );
    boxes.on('asks', (box, report) =>
      reconciler.apply(box, markedReport(report, this.#mark), world.clock.now()),
    );
    boxes.on('removed', (removedId) => {
      this.rules.endAll(removedId);
      for (const [courier, boxId] of this.#couriers) if (!boxes.get(boxId)) courier.stop();
      this.#sweep();
    });
    boxes.on('info', (box) => {
      for (const [courier, boxId] of this.#couriers) if (boxId === box.id) courier.hurry();
    });
  }

  /** Call once the boxes are added: it takes up the answers that were on their way when the relay last stopped. */
  start() {
    for (const entry of this.ledger.open()) if (entry.status === 'sending') this.#dispatch(entry);
    const sweep = () => attempt(this.#world, 'close an ended approval', () => this.#sweep());
    this.#stopSweeping = repeat(this.#world.clock, SWEEP_MS, sweep);
    sweep();
  }

  stop() {
    this.#stopSweeping();
    for (const courier of this.#couriers.keys()) courier.stop();
  }

  get(id: string): Entry {
    const entry = this.ledger.get(id);
    if (!entry) throw new NodError('not_found', 'There is no such approval.');
    return entry;
  }

  needsPasskey(entry: Entry) {
    return (
      entry.status === 'pending' &&
      this.#isGated(
        entry.content,
        this.#boxes.get(entry.boxId)?.info().spending?.approvalThresholdCents,
        entry.act,
      )
    );
  }

  needsOwner({ status, content }: Entry) {
    return status === 'pending' && !!content.grants && this.#grantors().some(({ role }) => role === 'owner');
  }

  wholeView(entry: Entry): ApprovalView {
    const needsPasskey = this.needsPasskey(entry);
    const ruleOffers = entry.status === 'pending' && !needsPasskey ? offersOf(entry) : [];
    return {
      ...wholeView(entry, needsPasskey),
      ...(entry.why?.lastWords && { lastWords: entry.why.lastWords }),
      ...(this.needsOwner(entry) && { needsOwner: true }),
      ...(ruleOffers.length > 0 && { ruleOffers }),
    };
  }

  view(entry: Entry): Approval {
    return shortened(this.wholeView(entry));
  }

  /** Resolves with the approval while this answer stands, confirmed or on its way. Otherwise it throws the reason. */
  async decide(id: string, request: DecisionRequest, by: Answerer): Promise<Approval> {
    const { decision, digest } = request;
    // Nothing is awaited between this read and the save, which is what makes the first answer the only one.
    const entry = this.get(id);
    if (entry.digest !== digest) {
      const message = 'This request has changed since you saw it. Read it again.';
      throw new NodError('changed', message, { approval: this.view(entry) });
    }
    const answer = tidyAnswer(request, entry.content.questions);
    checkMode(entry, answer, by);
    if (
      decision === 'allow' &&
      this.needsOwner(entry) &&
      !this.#grantors().some(({ id }) => id === by.deviceId)
    )
      throw new NodError('forbidden', 'Only an owner can allow this.', { approval: this.view(entry) });
    if (decision === 'allow' && this.needsPasskey(entry) && !by.verified) {
      throw new NodError('passkey_required', 'Confirm this with a passkey in the app.', {
        approval: this.view(entry),
      });
    }
    if (entry.status === 'pending') this.#accept(entry, answer, request, by);
    else if (!stands(entry, answer, by)) throw refusal(this.view(entry));

    const wait = this.#boxes.get(entry.boxId)?.online ? CONFIRM_WAIT_MS : 0;
    await this.#sleepers.until(() => this.ledger.getOpen(id)?.status !== 'sending', wait);
    const result = this.get(id);
    if (!stands(result, answer, by)) throw refusal(this.view(result));
    return this.view(result);
  }

  /** Takes back an answer that has not come yet, or that the box has provably not got. Otherwise it throws. */
  withdraw(id: string, answerId: string | undefined, by: Pick<Answerer, 'name' | 'deviceId'>): Approval {
    const entry = this.get(id);
    const answerKey = answerKeyOf(by.deviceId, id, answerId);
    const won = entry.answerKey === answerKey;
    if (won && (entry.status !== 'sending' || entry.postedAt !== null))
      throw new NodError('too_late', 'It had already gone to the box.', { approval: this.view(entry) });
    retireAnswer(this.#store, answerKey, id, answerId ? undefined : this.#world.clock.now());
    if (won) this.ledger.save(askedAgain(entry, `${by.name} withdrew its answer before the box got it.`));
    return this.view(this.get(id));
  }

  #accept(
    entry: Entry,
    answer: Answer,
    { decision, answerId, ageMs = 0, sentAt }: DecisionRequest,
    by: Answerer,
  ) {
    const owesNote = this.#checkDeliverable(entry, answer, by);
    const now = this.#world.clock.now();
    const answerKey = answerKeyOf(by.deviceId, entry.id, answerId);
    const refused = (why: string) => new NodError('refused', why, { approval: this.view(entry) });
    const decidedAt = Math.floor(Math.min(sentAt ?? now, now) - ageMs);
    if (isRetired(this.#store, answerKey, decidedAt))
      throw refused(entry.reason ?? 'That answer was withdrawn.');
    if (decision === 'allow' && now - decidedAt >= limits.allowShelfLifeMs)
      throw refused(`It was ${limits.allowShelfLifeMs / 60_000} minutes old when it arrived. Answer again.`);

    // A denial of any age counts, and is not dated before its question.
    const at = decision === 'deny' ? Math.max(decidedAt, Math.min(entry.createdAt, now)) : decidedAt;
    const winner = { ...answered(entry, answer, by, at), answerKey, owesNote };
    // Should it be asked again, only a new answer counts. The sync of the save covers this too.
    if (answerId) this.#store.relaxed(() => retireAnswer(this.#store, answerKey, entry.id));
    this.ledger.save(winner);
    this.#dispatch(winner);
  }

  /** Throws for a part that would be dropped. True when the note has to follow as a prompt. */
  #checkDeliverable(entry: Entry, { decision, note, remember, rememberFor }: Answer, by: Answerer) {
    if (remember !== undefined) {
      const offer = this.wholeView(entry).ruleOffers?.find(({ id }) => id === remember);
      if (!offer) throw new NodError('invalid', 'That rule is not offered for this request.');
      if (rememberFor && !by.isOwner)
        throw new NodError('forbidden', 'Only an owner can make a rule for a project.');
      if (rememberFor && !offer.project)
        throw new NodError(
          'invalid',
          'Nod cannot tell which project this is in, so the rule can only be for its session.',
        );
    }
    const box = this.#boxes.get(entry.boxId);
    if (!note || box?.can('note') || (decision === 'deny' && box?.can('denialNote'))) return undefined;
    const takesPrompts = entry.sessionId !== null && box?.can('prompt');
    // A denial does not wait for a box that has yet to say what it can do.
    if (decision === 'allow' || !(takesPrompts || box?.info().capabilities.length === 0))
      throw new NodError('invalid', 'This box cannot pass on a note with that answer. Answer without one.');
    if (!by.isOwner) throw new NodError('forbidden', 'Only an owner can tell a session what to do instead.');
    return true;
  }

  #allowByRule(entry: Entry, first: KeptRule, others: KeptRule[]) {
    const { id, madeBy, deviceId } = first;
    const by = { name: madeBy, deviceId, via: 'rule' };
    const allowed = {
      ...answered(entry, { decision: 'allow' }, by, this.#world.clock.now()),
      rule: { id, label: [first, ...others].map(({ label }) => label).join('; ') },
      otherRuleIds: others.length > 0 ? others.map((rule) => rule.id) : undefined,
    };
    this.ledger.save(allowed);
    this.#dispatch(allowed);
  }

  #dispatch(entry: Entry) {
    const box = this.#boxes.get(entry.boxId);
    if (!box) return;
    const courier = new Courier(entry, box, this.ledger, this.rules, this.#mark, this.#world);
    this.#couriers.set(courier, box.id);
    void courier.run().finally(() => this.#couriers.delete(courier));
  }

  /** Ends what no box will report on. Should the box later say otherwise, its word replaces this. */
  #sweep() {
    const now = this.#world.clock.now();
    const ended = this.ledger.open().flatMap((entry) => {
      const box = this.#boxes.get(entry.boxId);
      if (!box)
        return settled(
          entry,
          { status: 'withdrawn', reason: 'Its box was disconnected from Nod.' },
          entry.postedAt !== null,
          now,
        );
      const overdue = entry.expiresAt !== null && entry.expiresAt + SWEEP_MS <= now;
      if (box.online || !overdue || entry.postedAt !== null) return [];
      return settled(
        entry,
        { status: 'expired', reason: 'Its time ran out while Nod could not see the box.' },
        false,
        now,
      );
    });
    this.ledger.save(...ended);
    this.ledger.seals.forgetAllBut(() => this.ledger.open().map(({ content }) => content));
  }
}
