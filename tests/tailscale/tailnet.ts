import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { startServer } from '../support/outside-program.ts';
import { tempDir } from '../support/temp.ts';

export const programs = process.env.NOD_TEST_TAILSCALE;
export const NAME = 'laptop.tailnet.test';
const CONTROL = 'http://127.0.0.1:9911';
const PHONE_PROXY = '127.0.0.1:1055';

const output = async (file: string, args: string[]) =>
  (await promisify(execFile)(file, args, { env: {} })).stdout;

/** A certificate where tailscaled keeps those that it got from Let's Encrypt. */
function certify(home: string) {
  mkdirSync(join(home, 'certs'));
  const [cert, key] = ['crt', 'key'].map((ending) => join(home, 'certs', `${NAME}.${ending}`));
  const subject = ['-subj', `/CN=${NAME}`, '-addext', `subjectAltName=DNS:${NAME}`];
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '90', '-keyout', key, '-out', cert];
  execFileSync('openssl', [...args, ...subject], { stdio: 'ignore' });
  return cert;
}

function node(hostname: string, socket: string, flags: string[]) {
  const home = tempDir();
  const env = {
    HOME: home,
    PATH: '/usr/sbin:/usr/bin:/sbin:/bin',
    TS_LOGS_DIR: home,
    TS_DEBUG_ACME_DIRECTORY_URL: 'http://127.0.0.1:1/',
    TS_DISABLE_PORTMAPPER: '1',
    TS_ASSUME_NETWORK_UP_FOR_TEST: '1',
  };
  const cli = (...args: string[]) => output(join(programs, 'tailscale'), ['--socket', socket, ...args]);
  let stop = async () => {};
  afterTest(() => stop());
  return {
    home,
    cli,
    stop: () => stop(),
    up: () =>
      cli(
        'up',
        '--login-server',
        CONTROL,
        '--hostname',
        hostname,
        '--accept-dns=false',
        '--timeout=60s',
        ...(flags.includes('--tun=userspace-networking') ? [] : ['--netfilter-mode=off']),
      ),
    async start() {
      const args = ['--no-logs-no-support', '--statedir', home, '--socket', socket, ...flags];
      const daemon = spawn(join(programs, 'tailscaled'), args, { env, stdio: 'ignore' });
      const ended = once(daemon, 'exit');
      stop = async () => void (daemon.kill() && (await ended));
      await expect.poll(() => cli('status', '--json')).toContain('BackendState');
    },
  };
}

/** A control server, a laptop with a real tunnel device, and a phone. Neither daemon is started yet. */
export async function startTailnet() {
  if (!programs || Object.keys(networkInterfaces()).join() !== 'lo' || existsSync('/run/tailscale'))
    throw new Error('This runs only in its own namespaces: use "npm run test:tailscale".');
  await startServer(join(programs, 'control'), [], { home: tempDir(), ready: /listening/ });
  const laptop = node('laptop', '/run/tailscale/tailscaled.sock', ['--tun=tailscale0']);
  const phone = node('phone', '/run/phone.sock', [
    '--tun=userspace-networking',
    `--socks5-server=${PHONE_PROXY}`,
  ]);
  const certificate = certify(laptop.home);

  return {
    laptop,
    phone,
    certificate,
    async grant(...caps: string[]) {
      await fetch(`${CONTROL}/grant?${new URLSearchParams(caps.map((cap) => ['cap', cap]))}`);
      const granted = async () =>
        Object.keys(JSON.parse(await laptop.cli('status', '--json')).Self.CapMap ?? {});
      await expect
        .poll(async () => (await granted()).filter((cap) => !cap.startsWith('debug-')).sort())
        .toEqual(caps.toSorted());
    },
    /** A request from the phone, through WireGuard and the laptop's TLS. */
    async fromPhone(path: string, { token = '', body = undefined, headers = [] } = {}) {
      const ip = (await laptop.cli('ip', '-4')).trim();
      const route = ['--socks5', PHONE_PROXY, '--resolve', `${NAME}:443:${ip}`, '--cacert', certificate];
      const sent = [...headers, `Authorization: Bearer ${token}`].flatMap((header) => ['-H', header]);
      const data = body ? ['--json', JSON.stringify(body)] : [];
      return JSON.parse(
        await output('curl', ['-sS', '-m', '30', ...route, ...sent, ...data, `https://${NAME}${path}`]),
      );
    },
  };
}
