import { expect, test } from 'vitest';
import { softwarePasskey, withPasskey } from '../support/authenticator.ts';
import { MINUTE, startRig } from '../support/rig.ts';
import { NTFY_URL, wiredNtfy } from '../support/wired-ntfy.ts';

const RISKY = { tool: 'run_command' };
const decisionOf = ({ id, digest }, decision = 'allow') => [
  `/api/approvals/${id}/decision`,
  { decision, digest },
];

async function gated(policy = 'risky') {
  const rig = await startRig();
  const owner = await withPasskey(rig, rig.subscriber());
  await owner.api('PUT', '/api/gate', { policy });
  return { rig, owner };
}

test('a risky approval offers Review, refuses a bare allow, and passes with a passkey', async () => {
  const { rig, owner } = await gated();
  const [risky, plain] = [await rig.asked(RISKY), await rig.asked()];
  expect([risky.needsPasskey, plain.needsPasskey]).toEqual([true, false]);
  expect(owner.received.map(({ data }) => data.actions[0].title)).toEqual(['Review', 'Approve']);
  expect(await owner.api('POST', ...decisionOf(risky))).toMatchObject({
    status: 403,
    body: { error: { code: 'passkey_required' } },
  });
  expect(rig.tole.decisions).toEqual([]);
  expect((await owner.confirmed('POST', ...decisionOf(risky))).body.approval).toMatchObject({
    status: 'approved',
    answeredVia: 'passkey',
  });
  expect((await owner.api('POST', ...decisionOf(plain))).status).toBe(200);
  expect((await owner.api('POST', ...decisionOf(await rig.asked(RISKY), 'deny'))).status).toBe(200);
});

test('an assertion that is unverified, foreign, late, spent or for another approval is refused', async () => {
  const { rig, owner } = await gated('all');
  const [approval, other] = [await rig.asked(), await rig.asked()];
  const challengeFor = async (asked) => (await owner.api('POST', ...decisionOf(asked))).body.challenge;
  const [path, body] = decisionOf(approval);
  const codeWith = async (passkey) => (await owner.api('POST', path, { ...body, passkey })).body.error?.code;

  const spent = await challengeFor(approval);
  const codes = [
    await codeWith(owner.key.get(spent, { verified: false })),
    await codeWith(owner.key.get(spent)),
    await codeWith(owner.key.get(await challengeFor(other))),
    await codeWith(owner.key.get(await challengeFor(approval), { from: 'https://elsewhere.test' })),
    await codeWith({
      ...softwarePasskey(rig.relay.gate.info().origin).get(await challengeFor(approval)),
      id: owner.key.get(spent).id,
      rawId: owner.key.get(spent).id,
    }),
  ];
  const late = await challengeFor(approval);
  rig.clock.skip(5 * MINUTE);
  codes.push(await codeWith(owner.key.get(late)));
  expect(codes).toEqual(Array(6).fill('passkey_refused'));
  expect(rig.tole.decisions).toEqual([]);
});

test('a button sent before the policy was tightened cannot allow', async () => {
  const rig = await startRig();
  const ntfy = await wiredNtfy(rig);
  const { remoteId } = await rig.asked();
  await rig.terminal('PUT', '/api/gate', { policy: 'all' });
  expect(rig.approval(remoteId).needsPasskey).toBe(true);
  const [approve, deny] = ntfy.messages[0].actions;
  expect([await ntfy.press(approve), await ntfy.press(deny)]).toEqual([403, 200]);
});

const waysRound = [
  ['POST', '/api/passkeys/options', {}],
  ['POST', '/api/pairing-codes', { role: 'owner' }],
  ['POST', '/api/ntfy-channels', { server: NTFY_URL }],
  ['PUT', '/api/gate', { policy: 'off' }],
];

test.each(waysRound)(
  "%s %s needs an owner's passkey, even once every passkey is gone",
  async (method, path, body) => {
    const { rig, owner } = await gated();
    const thief = rig.pair('owner');
    expect((await thief.api(method, path, body)).body.error.code).toBe('passkey_required');
    await thief.api('DELETE', `/api/devices/${owner.device.id}`);
    expect((await thief.api(method, path, body)).body.error.message).toContain('nod passkey invite');

    const { code } = await rig.terminal('POST', '/api/passkey-codes');
    const recovered = await withPasskey(rig, rig.pair('owner'), { code: code.toLowerCase() });
    expect((await recovered.confirmed(method, path, body)).status).toBe(200);
  },
);

test('a proof for one change does not make another', async () => {
  const { owner } = await gated();
  const { challenge } = (await owner.api('POST', '/api/pairing-codes', { role: 'viewer' })).body;
  const reply = await owner.api('POST', '/api/pairing-codes', {
    role: 'owner',
    passkey: owner.key.get(challenge),
  });
  expect(reply.body.error.code).toBe('passkey_refused');
});

test('an enrolment begun while the gate was open cannot be finished after, nor with a pairing code', async () => {
  const rig = await startRig();
  const thief = rig.pair('owner');
  const { options } = (await thief.api('POST', '/api/passkeys/options')).body;
  const { code } = (await thief.api('POST', '/api/pairing-codes')).body;
  await withPasskey(rig, rig.pair('owner'));
  const credential = softwarePasskey(rig.relay.gate.info().origin).create(options);
  expect((await thief.api('POST', '/api/passkeys', { credential })).status).toBe(403);
  expect((await thief.api('POST', '/api/passkeys/options', { code })).body.error.code).toBe('bad_code');
  rig.relay.devices.revoke(thief.device.id);
  expect(() => rig.relay.pairing.redeem(code, 'Again')).toThrow('wrong, used or expired');
});

test('the app cannot turn on a policy that nobody could satisfy', async () => {
  const rig = await startRig();
  expect((await rig.pair().api('PUT', '/api/gate', { policy: 'all' })).status).toBe(409);
});

test('an invite outlasts a cancelled or failed prompt, and adds one passkey', async () => {
  const { rig } = await gated();
  const [tablet, laptop] = [rig.pair('approver'), rig.pair('approver')];
  const { code } = await rig.terminal('POST', '/api/passkey-codes');
  const begin = async ({ api }, origin = rig.relay.gate.info().origin) => {
    const { status, body } = await api('POST', '/api/passkeys/options', { code });
    expect(status).toBe(200);
    return () => api('POST', '/api/passkeys', { credential: softwarePasskey(origin).create(body.options) });
  };

  await begin(tablet);
  const failing = await begin(tablet, 'https://elsewhere.example');
  expect((await failing()).body.error.code).toBe('passkey_refused');

  const [first, second] = [await begin(tablet), await begin(laptop)];
  expect((await first()).status).toBe(200);
  expect((await second()).body.error.code).toBe('bad_code');
  expect((await tablet.api('POST', '/api/passkeys/options', { code })).body.error.code).toBe('bad_code');
  expect(rig.relay.gate.info().passkeys.slice(1)).toMatchObject([
    { deviceId: tablet.device.id, confirmed: true },
  ]);
});
