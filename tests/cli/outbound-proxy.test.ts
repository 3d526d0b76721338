import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { startForwardProxy } from '../support/forward-proxy.ts';
import { freePort } from '../support/free-port.ts';
import { builtNod, projectRoot, runNod, startRelay } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { wiredSubscriber } from '../support/wired-push.ts';

const program = ['--import', join(projectRoot, 'tests/support/fake-dns.js'), builtNod];

function certificateFor(name) {
  const [cert, key] = ['cert.pem', 'key.pem'].map((file) => join(tempDir(), file));
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=${name} -addext subjectAltName=DNS:${name}`;
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  return { cert, key };
}

async function tlsServer(cert, key, handler) {
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  return server.address().port;
}

test('with fake-IP DNS the device and the doctor name the fix, and the fix delivers the push', async () => {
  const { cert, key } = certificateFor('push.test');
  const pushes = [];
  const toPort = await tlsServer(cert, key, (request, response) => {
    pushes.push(request.headers);
    request.resume().on('end', () => response.writeHead(201).end());
  });
  const proxy = await startForwardProxy({ toPort, login: 'ann:s3cret@/' });
  const env = { NODE_EXTRA_CA_CERTS: cert, FAKE_DNS: '{"push.test":["198.18.0.7","fdfe:dcba:9876::7"]}' };

  const before = await startRelay({ program, env });
  const { api } = await before.pair();
  await api('PUT', '/api/push', wiredSubscriber({ hosts: new Map() }, 'push.test').subscription);
  const testPush = async () => (await api('POST', '/api/push/test', {})).body;
  expect((await testPush()).error).toMatch(/fake IP .*Clash.*HTTPS_PROXY.*7890\.$/);
  expect((await before.nod('doctor')).stdout).toMatch(/fail .*fake IP.*\n +Fix: .*HTTPS_PROXY/);
  await before.stop();

  const after = await startRelay({
    program,
    dataDir: before.dataDir,
    port: Number(new URL(before.url).port),
    env: { ...env, HTTPS_PROXY: `ann:s3cret%40%2F@${proxy.address}`, DEBUG: '*' },
  });
  for (const _ of [1, 2]) expect(await testPush()).toMatchObject({ accepted: true });
  expect(new Set(proxy.asked)).toEqual(new Set(['push.test:443']));
  expect(pushes.map((headers) => headers['proxy-authorization'])).toEqual([undefined, undefined]);
  expect(after.output()).not.toContain('s3cret');
});

test('a command reaches a relay through the proxy with no DNS, and still checks its certificate', async () => {
  const { cert, key } = certificateFor('relay.test');
  const port = await freePort();
  const relay = await startRelay({ port, args: ['--tls-cert', cert, '--tls-key', key] });
  const [token] = /[a-z]+_[\w-]{43}/.exec((await relay.nod('agent', 'add', 'builder')).stdout);
  const proxy = await startForwardProxy({ toPort: port });
  const env = { NODE_EXTRA_CA_CERTS: cert, NOD_AGENT_TOKEN: token, https_proxy: `http://${proxy.address}` };
  const notify = (url) => runNod(['notify', 'Done', '--relay', url], { program, env });

  expect(await notify('https://relay.test')).toMatchObject({ code: 0 });
  expect(proxy.asked).toEqual(['relay.test:443']);
  const elsewhere = await runNod(['task', 'list', '--relay', 'https://other.test'], { program, env });
  expect(elsewhere.code).not.toBe(0);
  expect(elsewhere.stderr).toContain('certificate');
});

test('a request that went into the tunnel is not said to have stayed here', async () => {
  const { cert, key } = certificateFor('relay.test');
  const port = await tlsServer(cert, key, (request) => request.socket.destroy());
  const { address } = await startForwardProxy({ toPort: port });
  const env = { NODE_EXTRA_CA_CERTS: cert, NOD_AGENT_TOKEN: 'token', https_proxy: address };
  const { stderr } = await runNod(['task', 'list', '--relay', 'https://relay.test'], { program, env });
  expect(stderr).toContain('did not reply');
});
