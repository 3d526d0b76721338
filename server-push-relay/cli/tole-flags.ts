import type { Command } from 'commander';
import { path } from '../system/typed.ts';
import { setting } from './options.ts';

/** How to sign in to a tole and follow it, as both `nod serve` and `nod box add` are told. */
export type ToleFlags = Partial<
  Record<'tokenFile' | 'toleToken' | 'toleUser' | 'sessionsDir' | 'webhookSecretFile', string>
>;

export const withToleOptions = (command: Command) =>
  command
    .addOption(setting('--token-file <file>', "a file holding tole's token; or set TOLE_SERVE_TOKEN", path))
    .addOption(setting('--tole-user <user>', 'use HTTP Basic, with the token as the password'))
    .addOption(setting('--sessions-dir <dir>', "tole's own --sessions-dir, if it was given one", path))
    .addOption(setting('--webhook-secret-file <file>', "a file holding the secret of tole's webhook", path));

/** The token is no flag, since any user can read a command line. */
export const withToleToken = <Flags extends ToleFlags>(flags: Flags, env: NodeJS.ProcessEnv): Flags => ({
  ...flags,
  toleToken: env.TOLE_SERVE_TOKEN?.trim() || undefined,
});

export const toleSettings = ({
  toleToken,
  toleUser,
  tokenFile,
  sessionsDir,
  webhookSecretFile,
}: ToleFlags) => ({
  token: toleToken,
  user: toleUser,
  ...{ tokenFile, sessionsDir, webhookSecretFile },
});
