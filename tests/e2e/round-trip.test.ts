import { describe, expect, test } from 'vitest';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { lockScreenScenarios } from '../support/round-trip-scenarios.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

describe('with nothing else installed', () => {
  test('the link printed at first start leads to a test approval that settles', async () => {
    const relay = await startRelay();
    const printedLink = () => /http:\S+#\/pair\/[\w-]+/.exec(relay.output())?.[0];
    await expect.poll(printedLink).toBeDefined();
    const phone = await openPhone(relay, { name: 'Laptop', paired: false });
    await phone.pair(printedLink());

    await phone.page.getByRole('button', { name: 'Send a test approval' }).click();
    await phone.tap(/test/i, 'Approve');

    await phone.card('Approved').waitFor();
    expect((await phone.api('GET', '/api/state')).body.approvals).toMatchObject([
      { status: 'approved', answeredBy: expect.stringContaining('Laptop'), answeredVia: 'app' },
    ]);
  });

  test.each([
    { button: 'Approve', code: 0 },
    { button: 'Deny', code: 1 },
  ])('$button in the app makes nod ask exit with $code', async ({ button, code }) => {
    const relay = await startRelay();
    const phone = await openPhone(relay);

    const asking = relay.nod('ask', 'Deploy to production?');
    await phone.tap('Deploy to production?', button);

    expect(await asking).toMatchObject({ code });
  });
});

describe.each(['classic', 'current'] as const)('with a simulated %s tole', (generation) => {
  lockScreenScenarios(() => startSimulatedTole({ generation }));
});
