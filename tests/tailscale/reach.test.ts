import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { NAME, programs, startTailnet } from './tailnet.ts';

const FUNNEL = ['funnel', 'https://tailscale.com/cap/funnel-ports?ports=443'];

const says = (run, text: string | RegExp) => expect.poll(run.output, { timeout: 70_000 }).toMatch(text);

/** A PATH whose tailscale runs as a user who is neither root nor the operator. */
function asNobody() {
  const folder = tempDir();
  const become = '/usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups';
  const script = `#!/bin/sh\nexec 3<"${programs}/tailscale"\nexec ${become} /proc/self/fd/3 "$@"\n`;
  writeFileSync(join(folder, 'tailscale'), script, { mode: 0o755 });
  return folder;
}

test('--reach against real Tailscale: each failure, an approval from a peer, restarts, and what is left', async () => {
  const { laptop, phone, certificate, grant, fromPhone } = await startTailnet();
  const data = tempDir();
  const env = { NODE_EXTRA_CA_CERTS: certificate, https_proxy: '', HTTPS_PROXY: '' };
  const nod = (args: string[], PATH = programs) =>
    runNod([...args, '--data', data], { env: { ...env, PATH } });
  const refusal = async (way = 'tailscale', PATH = programs) =>
    (await nod(['serve', '--reach', way], PATH)).stderr;
  const served = async () => JSON.parse(await laptop.cli('serve', 'status', '--json'));

  expect(await refusal('tailscale', tempDir())).toContain('tailscale is not installed');
  expect(await refusal()).toContain('Tailscale is not running');
  await laptop.start();
  expect(await refusal()).toContain('Tailscale is signed out');
  await laptop.up();
  await phone.start();
  await phone.up();
  await grant();
  expect(await refusal()).toContain('HTTPS is off');
  await grant('https');
  expect(await refusal('funnel')).toContain('does not permit Funnel');
  expect(await refusal('tailscale', asNobody())).toContain('--operator=$USER');

  await laptop.cli('serve', '--bg', '3000');
  const taken = await served();
  expect(await refusal()).toContain('Port 443 of laptop.tailnet.test is already served');
  expect(await served()).toEqual(taken);
  await laptop.cli('serve', '--https=443', 'off');
  await laptop.cli('serve', '--bg', '--https=8443', '3000');
  const theirs = await served();

  const first = nod(['serve', '--reach', 'tailscale']);
  await says(first, /Code {2}/);
  expect(first.output()).toContain(`https://${NAME} reaches this relay.`);
  expect(JSON.stringify(await served())).not.toContain('AllowFunnel');
  const [, code] = /#\/pair\/(\w+)/.exec(first.output());
  const { token } = await fromPhone('/api/pair', { body: { code, name: 'Pixel' } });
  await says(first, 'Paired Pixel.');
  const asked = nod(['ask', 'Deploy?']);
  await expect.poll(async () => (await fromPhone('/api/state', { token })).approvals).toHaveLength(1);
  const [{ id, digest }] = (await fromPhone('/api/state', { token })).approvals;
  await fromPhone(`/api/approvals/${id}/decision`, { token, body: { decision: 'allow', digest } });
  expect((await asked).code).toBe(0);

  let claimed = 0;
  const guess = async () =>
    (await fromPhone('/api/me', { headers: [`X-Forwarded-For: 192.0.2.${++claimed}`] })).error.code;
  await expect.poll(guess).toBe('limit');

  first.child.kill('SIGKILL');
  await expect.poll(served).toEqual(theirs);

  await laptop.stop();
  const booted = nod(['serve'], '');
  await says(booted, 'Tailscale is not running');
  await laptop.start();
  await says(booted, 'reaches this relay');
  await laptop.stop();
  await laptop.start();
  await says(booted, /reaches this relay.*reaches this relay/s);
  expect((await fromPhone('/api/me', { token })).device.name).toBe('Pixel');
  booted.child.kill('SIGTERM');
  expect((await booted).code).toBe(0);
  await expect.poll(served).toEqual(theirs);

  await grant('https', ...FUNNEL);
  const open = nod(['serve', '--reach', 'funnel']);
  await says(open, 'reaches this relay');
  expect(Object.values((await served()).Foreground)).toMatchObject([
    { AllowFunnel: { [`${NAME}:443`]: true } },
  ]);
  open.child.kill('SIGKILL');
  await expect.poll(served).toEqual(theirs);
});
