import { expect, test } from 'vitest';
import { startSessionRig } from '../support/session-rig.ts';
import { wiredNtfy } from '../support/wired-ntfy.ts';

const answerAs = (device, { id, digest }, answer) =>
  device.api('POST', `/api/approvals/${id}/decision`, { digest, ...answer });
const ofType = ({ received }, type) => received.filter(({ data }) => data.type === type);

test('what a rule allows is pushed to nobody', async () => {
  const rig = await startSessionRig();
  const phone = rig.subscriber();
  const { messages } = await wiredNtfy(rig);
  const session = await rig.start('run npm test');
  await answerAs(phone, rig.pendingOf(session), { decision: 'allow', remember: 'command' });
  await rig.advance(3_000);
  await rig.prompt(session, 'run npm test');
  await rig.advance(20_000);

  const [byPerson, byRule] = rig.state().approvals.slice(-2);
  expect(byRule).toMatchObject({ status: 'approved', answeredVia: 'rule' });
  const pushed = JSON.stringify([phone.received, messages]);
  expect(pushed).toContain(byPerson.id);
  expect(pushed).not.toContain(byRule.id);
});

test.each([
  [
    false,
    { title: 'Your note did not reach the agent', body: expect.stringMatching(/\n.+\nNote: Use b\.txt$/) },
  ],
  [true, { title: 'tole', body: 'Your note did not reach the agent.' }],
])(
  'a note that was not passed on is told once, to its writer alone (details hidden: %s)',
  async (hideDetails, told) => {
    const rig = await startSessionRig();
    // Apple's endpoints get no outcomes, and must still get this.
    const writer = rig.subscriber('owner', { host: 'web.push.apple.com' });
    const other = rig.subscriber('owner', { name: 'Laptop' });
    await writer.api('PATCH', '/api/me', { hideDetails });
    const approval = rig.pendingOf(await rig.start('write a.txt hi'));
    rig.tole.fault(/prompt/, { status: 400 });
    await answerAs(writer, approval, { decision: 'deny', note: 'Use b.txt' });
    await rig.advance(20_000);
    await rig.restart();
    await rig.advance(20_000);

    expect(ofType(writer, 'note')).toMatchObject([{ ...told, data: { id: approval.id } }]);
    expect(ofType(writer, 'note')[0].silent).toBe(false);
    expect(ofType(other, 'note')).toEqual([]);
  },
);

test('a note that was passed on needs no push', async () => {
  const rig = await startSessionRig();
  const writer = rig.subscriber();
  await answerAs(writer, rig.pendingOf(await rig.start('write a.txt hi')), {
    decision: 'deny',
    note: 'Stop',
  });
  await rig.advance(20_000);
  expect(rig.prompts().at(-1).body).toMatchObject({ text: 'Stop' });
  expect(ofType(writer, 'note')).toEqual([]);
});
