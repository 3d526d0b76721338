import { expect, test } from 'vitest';
import { withPasskey } from '../support/authenticator.ts';
import { startSessionRig } from '../support/session-rig.ts';

test.each(['classic', 'current'])(
  'on %s tole, a turn that passes the budget is pushed, and the next prompt asks first',
  async (generation) => {
    const rig = await startSessionRig({ generation });
    const phone = rig.subscriber();
    const overBudget = () => phone.received.filter(({ data }) => data.type === 'budget');
    const session = await rig.start('one', { budget: { maxTokens: 1050, maxCents: 1 } });
    await rig.advance(1_000);
    expect(rig.session(session).budget).toMatchObject({ usedTokens: 1050, usedCents: null, passed: false });
    await rig.prompt(session, 'two');
    await rig.advance(1_000);
    expect(overBudget()).toMatchObject([
      {
        title: expect.stringMatching(/^Over budget: .* · one$/),
        body: expect.stringContaining('2,100 tokens'),
      },
    ]);

    expect(await rig.prompt(session, 'three')).toMatchObject({ code: 'over_budget' });
    await rig.prompt(session, 'three', { overBudget: true });
    await rig.advance(1_000);
    expect(await rig.prompt(session, 'four')).toMatchObject({ code: 'over_budget' });
    expect([rig.prompts().length, overBudget().length]).toEqual([3, 1]);
  },
);

test('raising, clearing or overriding a budget needs a passkey once there is one', async () => {
  const rig = await startSessionRig();
  const owner = await withPasskey(rig, rig.pair());
  const path = `/api/boxes/tole/sessions/${(await rig.start('one')).id}`;
  const statusOf = async (method, action, body) =>
    (await owner.api(method, `${path}/${action}`, body)).status;
  expect(await statusOf('PUT', 'budget', { maxTokens: 100 })).toBe(200);
  expect(await statusOf('PUT', 'budget', { maxTokens: 101 })).toBe(403);
  expect(await statusOf('PUT', 'budget', {})).toBe(403);
  expect(await statusOf('POST', 'prompt', { requestId: 'request-1', text: 'go', overBudget: true })).toBe(
    403,
  );
});
