import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { realWorld } from '../../system/world.ts';
import {
  address,
  boxAddress,
  count,
  dataOption,
  email,
  origins,
  port,
  seconds,
  setting,
  yesOrNo,
} from '../options.ts';
import { printInvitation } from '../print.ts';
import type { ServeOptions } from '../run-relay.ts';
import { path } from '../typed.ts';

async function serve(flags: ServeOptions, appDir: URL) {
  const stopRequested = new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  });
  // Loaded here so that the other commands start without SQLite and the server.
  const { runRelay } = await import('../run-relay.ts');
  const toleToken = process.env.TOLE_SERVE_TOKEN?.trim();
  const { relay, url, stop } = await runRelay(
    { ...flags, toleToken, appDir: fileURLToPath(appDir) },
    realWorld,
  );

  const { publicUrl, acceptedByApple } = relay.info();
  console.log(`Nod is listening on ${url}`);
  if (flags.url && !acceptedByApple) {
    console.log(
      'Apple will refuse pushes from this address. Pass --contact with your email to reach an iPhone.',
    );
  }
  if (relay.devices.all().some(({ role }) => role === 'owner')) {
    console.log(`Open ${publicUrl} on a paired device, or run "nod pair" to add one.`);
  } else {
    console.log('Pair your first device:');
    printInvitation(relay.invite('owner'));
  }
  await stopRequested;
  await stop();
}

export const serveCommand = (appDir: URL) =>
  new Command('serve')
    .description('run the relay and serve the app')
    .addOption(
      setting('--tole <url>', 'where tole serve listens (default with a token: 127.0.0.1:7801)', boxAddress),
    )
    .addOption(setting('--token-file <file>', "a file holding tole's token; or set TOLE_SERVE_TOKEN", path))
    .addOption(setting('--tole-user <user>', 'use HTTP Basic, with the token as the password'))
    .addOption(setting('--sessions-dir <dir>', "tole's own --sessions-dir, if it was given one", path))
    .addOption(setting('--port <port>', 'the port to listen on', port).default(7810))
    .addOption(
      setting('--host <host>', 'the address to listen on', (text) => text.trim()).default('127.0.0.1'),
    )
    .addOption(setting('--url <url>', 'the public address that phones use', address('https')))
    .addOption(setting('--contact <email>', 'an address that push services can write to', email))
    .addOption(
      setting('--allow-push-origin <origin>', 'allow a private or http push server; repeatable', origins),
    )
    .addOption(setting('--tls-cert <file>', 'serve https with this certificate chain, re-read hourly', path))
    .addOption(setting('--tls-key <file>', "the certificate's private key", path))
    .addOption(setting('--trust-proxy [yes|no]', 'count failed logins by X-Forwarded-For', yesOrNo))
    .addOption(
      setting(
        '--hold <seconds>',
        "how long an agent's request is held before it is told to call again (default: 150)",
        seconds,
      ),
    )
    .addOption(setting('--keep-days <days>', 'how long history is kept (default: 365)', count))
    .addOption(dataOption())
    .action((flags) => serve(flags, appDir));
