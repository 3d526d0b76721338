import { expect, test } from 'vitest';
import { describeOutcome } from '../../server-push-relay/protocol/outcome.ts';
import { startAcpRig } from '../support/acp/rig.ts';
import { withPasskey } from '../support/authenticator.ts';
import { wiredNtfyPhone } from '../support/wired-ntfy.ts';

async function proposed(like = 'claude') {
  const rig = await startAcpRig(like);
  const owner = rig.pair();
  const session = await rig.start('propose Sweep', like === 'claude' ? { mode: 'plan' } : {});
  const card = await rig.card(session);
  const path = `/api/approvals/${card.id}/decision`;
  const allow = (more = {}) => ({ decision: 'allow', digest: card.digest, ...more });
  const agentsMode = () => rig.agent.sessions[session.id].mode;
  return { rig, owner, session, card, path, allow, agentsMode };
}

test('a plain approval goes on in the mode that asks, with no passkey', async () => {
  const { rig, owner, session, card, path, allow, agentsMode } = await proposed();
  await withPasskey(rig, owner);
  expect(card.plan.modes.map(({ id }) => id)).toEqual(['acceptEdits', 'bypassPermissions']);
  expect((await owner.api('POST', path, allow())).status).toBe(200);
  await rig.ended(session);
  expect([agentsMode(), rig.session(session).mode.current]).toEqual(['default', 'default']);
});

test.each([
  ['claude', 'acceptEdits'],
  ['codex', 'agent'],
])('%s goes on in the chosen mode, which lasts and is on record', async (like, mode) => {
  const { rig, owner, session, card, path, allow, agentsMode } = await proposed(like);
  await owner.api('POST', path, allow({ mode }));
  await rig.ended(session);
  await rig.until(() => agentsMode() === mode && rig.session(session).mode.current === mode);
  await rig.restart();
  expect(rig.session(session).mode.current).toBe(mode);

  const { approval } = (await owner.api('GET', `/api/approvals/${card.id}`)).body;
  expect(approval.answers).toMatchObject([{ verdict: 'allow', mode }]);
  expect(describeOutcome({ ...approval, answers: undefined })).toBe(
    `Approved for the mode “${mode}” by Pixel`,
  );
  expect((await rig.page(session)).entries).toContainEqual(expect.objectContaining({ type: 'answer', mode }));
  // It is another answer than the one that stands.
  expect((await owner.api('POST', path, allow())).status).toBe(409);
});

test('Codex has the mode before it hears of the approval', async () => {
  const { rig, owner, session, path, allow } = await proposed('codex');
  await owner.api('POST', path, allow({ mode: 'agent' }));
  await rig.ended(session);
  const heard = rig.agent.heard.map((message) => JSON.stringify(message));
  const switched = heard.findIndex((text) => text.includes('"agent"'));
  expect(heard.findIndex((text) => text.includes('"selected"'))).toBeGreaterThan(switched);
  expect(switched).toBeGreaterThan(0);
});

test('a mode takes an allow, an offer, an owner and a passkey for that very mode', async () => {
  const { rig, owner, session, path, allow } = await proposed();
  const mode = 'acceptEdits';
  expect((await owner.api('POST', path, allow({ mode: 'plan' }))).status).toBe(400);
  expect((await owner.api('POST', path, allow({ mode, decision: 'deny' }))).status).toBe(400);
  expect((await rig.pair('approver', 'Guest').api('POST', path, allow({ mode }))).status).toBe(403);
  await withPasskey(rig, owner);
  const { challenge, error } = (await owner.api('POST', path, allow({ mode }))).body;
  expect(error.code).toBe('passkey_required');
  const passkey = owner.key.get(challenge);
  expect((await owner.api('POST', path, allow({ mode: 'bypassPermissions', passkey }))).status).toBe(403);
  expect(rig.pendingOf(session)).toBeDefined();
  const { approval } = (await owner.confirmed('POST', path, allow({ mode }))).body;
  expect(approval).toMatchObject({ status: 'approved', mode, answeredVia: 'passkey' });
});

test('a plan is sent back, in a notification, in ntfy and in the outcome', async () => {
  const rig = await startAcpRig();
  const phone = rig.subscriber();
  const ntfy = await wiredNtfyPhone(rig);
  const session = await rig.start('propose Sweep', { mode: 'plan' });
  await rig.card(session);
  await rig.advance(5_000);
  const ask = phone.received.find(({ data }) => data.type === 'ask');
  expect(ask.data.actions.map(({ title }) => title)).toEqual(['Review', 'Send back']);
  await ntfy.press('Read it');
  await ntfy.press('Send back');
  await rig.ended(session);
  await rig.advance(20_000);
  expect(phone.received.map(({ title }) => title)).toContainEqual(expect.stringMatching(/^Sent back by/));
});
