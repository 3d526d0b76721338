import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../support/find-program.ts';
import { runNod, startRelay } from '../support/relay-process.ts';
import { startRig } from '../support/rig.ts';
import { testIf } from '../support/skipped.ts';
import { tempDir } from '../support/temp.ts';

test.each([
  [true, 400],
  [false, 429],
])("with trustProxy %s, a stranger's wrong codes give the next client a %i", async (trustProxy, status) => {
  const rig = await startRig({ trustProxy });
  const guess = async (from) => {
    const request = {
      method: 'POST',
      headers: { 'x-forwarded-for': from },
      body: '{"code":"AAAAAAAA","name":"x"}',
    };
    return (await fetch(`${rig.url}/api/pair`, request)).status;
  };
  for (let n = 0; n < 20; n++) await guess(`forged-${n}, 192.0.2.1`);
  expect([await guess('forged, 192.0.2.1'), await guess('192.0.2.2')]).toEqual([429, status]);
});

test('a caller that picks its own address gets 200 wrong codes a minute, and holds up no paired device', async () => {
  const rig = await startRig({ trustProxy: true });
  const phone = rig.pair();
  const { code } = rig.relay.invite('viewer');
  const send = async (path, code, from) => {
    const request = {
      method: 'POST',
      headers: { 'x-forwarded-for': from },
      body: JSON.stringify({ code, name: 'x' }),
    };
    return (await fetch(rig.url + path, request)).status;
  };
  for (let n = 0; n < 200; n++)
    expect(await send(n % 2 ? '/api/pair' : '/api/pair/preview', 'AAAAAAAA', `192.0.2.${n}`)).toBe(400);
  expect(await send('/api/pair', 'AAAAAAAA', '198.51.100.1')).toBe(429);
  expect(await send('/api/pair', code, '198.51.100.2')).toBe(429);

  expect((await phone.api('GET', '/api/state')).status).toBe(200);
  const invite = rig.relay.pairing.issue('passkey');
  expect((await phone.api('POST', '/api/passkeys/options', { code: invite.code })).status).toBe(200);
  expect(await send('/api/pair', rig.relay.pairing.issueMove(phone.device.id), '192.0.2.1')).toBe(200);
  await rig.advance(1_000);
  expect(await send('/api/pair', code, '198.51.100.2')).toBe(200);
});

test('a device gets 20 wrong passkey codes a minute', async () => {
  const { api } = (await startRig()).pair('approver');
  const guess = async () => (await api('POST', '/api/passkeys/options', { code: 'AAAAAAAA' })).status;
  for (let n = 0; n < 20; n++) expect(await guess()).toBe(400);
  expect(await guess()).toBe(429);
});

test("the public URL's path is served whether or not the proxy strips it", async () => {
  const rig = await startRig({ url: 'https://nod.test/a/b' });
  const get = (path) => fetch(rig.url + path, { redirect: 'manual' });
  expect([(await get('/health')).status, (await get('/a/b/health')).status]).toEqual([200, 200]);
  expect((await get('/a/b')).headers.get('location')).toBe('/a/b/');
});

testIf(findProgram('openssl'), 'Install openssl.')(
  'it serves TLS itself, and the doctor checks it from outside',
  async () => {
    const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(tempDir(), name));
    const selfSigned =
      'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost';
    execFileSync('openssl', [...selfSigned.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
    const relay = await startRelay({ args: ['--tls-cert', cert, '--tls-key', key] });
    const doctor = (env) => runNod(['doctor', '--data', relay.dataDir], { env });
    expect(await doctor({ NODE_EXTRA_CA_CERTS: cert })).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/ok +https:\/\/localhost:\d+\/ reaches this relay/),
    });
    expect(await doctor({})).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/fail .*self.signed.*\n +Fix: /),
    });
    for (const args of [
      ['--tls-cert', cert],
      ['--tls-cert', key, '--tls-key', key],
    ]) {
      expect(await runNod(['serve', '--data', tempDir(), '--port', '0', ...args])).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(/^nod: .*(go together|for TLS).*\n$/),
      });
    }
  },
);

test('the doctor gives a fix for a refused token, a failed push, open files and a stopped relay', async () => {
  const rig = await startRig({ toleToken: 'wrong' });
  const phone = rig.subscriber();
  phone.reply = 403;
  await phone.api('POST', '/api/push/test');
  chmodSync(join(rig.dataDir, 'nod.db'), 0o644);
  const { code, stdout } = await runNod(['doctor', '--data', rig.dataDir]);
  expect(code).toBe(1);
  for (const finding of [
    /fail +tole is unauthorized\n +Fix: /,
    /warn +Apple refuses.*\n +Fix: .*--contact/,
    /fail +The last push to Pixel failed.*403.*\n +Fix: /,
    /Fix: chmod go-rwx '.*nod\.db'/,
  ]) {
    expect(stdout).toMatch(finding);
  }
  await rig.stop();
  expect((await runNod(['doctor', '--data', rig.dataDir])).stdout).toContain('No relay is running');
});
