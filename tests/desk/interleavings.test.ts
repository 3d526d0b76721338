import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Desk } from '../../server-push-relay/boxes/desk/desk.ts';
import { Store } from '../../server-push-relay/store/store.ts';
import { manualClock } from '../support/manual-clock.ts';

const BUDGET = 1000;
const step = fc.record({
  kind: fc.constantFrom('spend', 'spend', 'spend', 'spend', 'allow', 'deny', 'settle', 'restart', 'silence'),
  action: fc.nat(7),
  run: fc.nat(2),
});

test('over random interleavings, retries and restarts, nothing passes the budget unasked or is granted twice', async () => {
  const seen = { grants: 0, asks: 0 };
  const property = fc.asyncProperty(
    fc.array(fc.integer({ min: 1, max: 600 }), { minLength: 8, maxLength: 8 }),
    fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 5, maxLength: 20 }),
    async (prices, batches) => {
      const store = new Store(':memory:');
      const clock = manualClock();
      const questions = new Map();
      const [grantedTo, callIds, allowed, charged] = [new Map(), new Map(), new Set(), new Map()];
      const open = () => {
        const desk = new Desk(
          store,
          { clock, log: expect.unreachable },
          { of: () => undefined, countOf: () => ({}) },
        );
        desk.on('asks', ({ asks }) =>
          asks.forEach((ask) => void questions.set(Number(ask.content.tool), ask.remoteId)),
        );
        desk.start();
        return desk;
      };
      let desk = open();

      async function take({ kind, action, run }) {
        if (kind === 'restart') {
          desk.stop();
          desk = open();
        } else if (kind === 'silence') {
          clock.skip(120_000);
        } else if (kind === 'spend') {
          const request = {
            task: 't',
            budgetCents: BUDGET,
            tool: `${action}`,
            cents: prices[action],
            attempt: `run-${run}`,
          };
          const { granted, callId } = await desk.apiFor().spend(request, 0);
          if (!granted) return;
          expect(grantedTo.get(action) ?? run).toBe(run);
          grantedTo.set(action, run);
          callIds.set(action, callId);
        } else if (kind === 'settle' && callIds.has(action)) {
          desk.apiFor().settle({ callId: callIds.get(action), cents: prices[action] });
          charged.set(action, prices[action]);
        } else if (kind !== 'settle' && questions.has(action)) {
          if (kind === 'allow') allowed.add(action);
          await (await desk.look(questions.get(action))).decide(kind, 'Pixel');
        }
      }

      const sum = (amounts) => [...amounts].reduce((total, cents) => total + cents, 0);
      for (const batch of batches) {
        await Promise.all(batch.map(take));
        await clock.advance();
        const granted = [...grantedTo.keys()];
        expect(
          sum(granted.filter((action) => !allowed.has(action)).map((action) => prices[action])),
        ).toBeLessThanOrEqual(BUDGET);
        expect(granted.filter((action) => questions.has(action) && !allowed.has(action))).toEqual([]);
        const [task = { spentCents: 0, reservedCents: 0, unsettledCents: 0 }] = desk.apiFor().tasks();
        expect(task.spentCents).toBe(sum(charged.values()));
        expect(task.spentCents + task.reservedCents + task.unsettledCents).toBeGreaterThanOrEqual(
          sum(granted.map((action) => prices[action])),
        );
      }
      seen.grants += grantedTo.size;
      seen.asks += questions.size;
      desk.stop();
      store.close();
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 150 });
  expect(Math.min(seen.grants, seen.asks)).toBeGreaterThan(150);
});
