import { limits } from '#protocol/limits.ts';
import { startRig } from '../../support/rig.ts';
import { directClient } from '../direct-client.ts';
import { connectBoxes } from './boxes.ts';
import { createDice } from './dice.ts';
import { checkApplied, checkRound, ruleKey } from './invariants.ts';
import { spoilLink } from './link.ts';
import { projectBoxes } from './projects.ts';

/** A relay with every kind of box, and the model's own record of what was asked, tapped and applied. */
export async function createWorld(seed: string, count: (group: string, name: string) => void) {
  const rig = await startRig();
  const dice = createDice(seed);
  const asks = new Map();
  const violations: string[] = [];
  let texts = 0;

  function attach() {
    // Nothing else opens this file, and locking it for each query is a tenth of the model's time.
    rig.relay.store.run('PRAGMA locking_mode = EXCLUSIVE');
    rig.relay.inbox.ledger.on('change', (entry) => {
      const ask = world.askOf(entry);
      if (ask) checkRound(world, ask, entry);
    });
  }

  const world = {
    ...{ rig, dice, asks, violations, count },
    boxes: await connectBoxes(rig, dice),
    call: directClient(rig.relay),
    healed: false,
    /** Until when each command may run unasked, by `ruleKey`. */
    rules: new Map(),
    /** The same by `projectKey`. */
    projectRules: new Map(),
    /** The token of the one owner's phone that is paired now. */
    ownerToken: undefined,
    diskIsFull: false,
    newText: () => `job-${++texts}-end`,
    entryOf: ({ box, remoteId }) => rig.relay.inbox.ledger.find(box.id, remoteId),
    askOf: ({ boxId, remoteId }) => asks.get(`${boxId} ${remoteId}`),

    insist(holds: unknown, promise: string, { box, remoteId, text }) {
      if (!holds) violations.push(`${promise}: ${box.name} ${remoteId} (${text})`);
    },

    async ask(box, text = world.newText(), inSession = undefined) {
      const remoteId = await box.ask(text, inSession);
      if (!remoteId) return false;
      const sessionId = box.sessionOf?.({ remoteId });
      // `particulars` are whatever else changes what an allow does, such as a folder or a setting.
      // `excuses` counts the unspent causes to ask again, and `runs` the times that its posts set the agent going.
      // `past` has the requests that had this id before, and `texts` all that was ever asked under it.
      asks.set(`${box.id} ${remoteId}`, {
        box,
        remoteId,
        sessionId,
        text,
        particulars: box.particularsOf?.({ remoteId }) ?? [],
        texts: [text],
        asking: {},
        taps: [],
        past: [],
        excuses: 0,
        runs: 0,
        ...box.factsOf?.({ remoteId }),
      });
      count('asked', box.name);
    },

    /** The box has just taken an answer from the relay. */
    applied(ask, status: string) {
      checkApplied(world, ask, status);
      if (status === 'approved') world.expectRule(ask);
      Object.assign(ask, { outcome: status, byRelay: true });
    },

    expectRule(ask) {
      const asked = ask.taps.filter(({ entitled, body }) => entitled && body?.remember);
      const remembered = asked.findLast(({ body }) => body.rememberFor !== 'project');
      if (remembered) world.rules.set(ruleKey(ask), remembered.at + limits.ruleLifeMs);
      const kept = asked.findLast(
        ({ token, body }) => body.rememberFor === 'project' && token === world.ownerToken,
      );
      if (kept && ask.projectKey) world.projectRules.set(ask.projectKey, kept.at + limits.projectRuleLifeMs);
    },

    setDiskFull(full: boolean) {
      world.diskIsFull = full;
      rig.relay.store.run(`PRAGMA query_only = ${full}`);
    },

    async restartRelay(downMs: number) {
      // Replies that were still owed die with the process.
      world.call = undefined;
      await rig.stop();
      await rig.advance(downMs);
      await rig.restart();
      attach();
      world.diskIsFull = false;
      world.call = directClient(rig.relay);
    },
  };
  world.boxes.push(...projectBoxes(world));
  attach();
  for (const box of world.boxes) if (box.url) spoilLink(world, box);
  return world;
}
