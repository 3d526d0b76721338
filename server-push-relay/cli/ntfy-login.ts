import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { NtfyLogin } from '#protocol/ntfy.ts';
import { readWebAddress } from '#protocol/web-address.ts';

export interface LoginFlags {
  ntfyUser?: string;
  ntfyTokenFile?: string;
  ntfyPasswordFile?: string;
}

const LOGIN_IN_ADDRESS = /^(\w+:\/\/)?([^:]*)(?::(.*))?@([^@]+)$/s;

/** A password may hold a bare percent sign. */
const decoded = (text = '') =>
  new URLSearchParams(`=${text.replace(/[+&]/g, encodeURIComponent)}`).get('') ?? '';

function secret(file: string | undefined, variable: string) {
  try {
    return (file ? readFileSync(file, 'utf8') : process.env[variable])?.replace(/[\r\n]+$/, '');
  } catch (error) {
    throw new NodError('invalid', `Cannot read ${file}: ${messageOf(error)}`);
  }
}

async function askPassword(user: string) {
  if (!process.stdin.isTTY)
    throw new NodError(
      'invalid',
      'That user needs a password. Set NOD_NTFY_PASSWORD, or pass --ntfy-password-file.',
    );
  // With no output, what is typed is not shown.
  const typing = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`ntfy password for ${user}: `);
  try {
    return await typing.question('');
  } finally {
    typing.close();
    process.stderr.write('\n');
  }
}

/** A server as typed, and its login: from the address, a file, a variable or, for a password, the keyboard. */
export async function readServer(typed: string, flags: LoginFlags): Promise<NtfyLogin & { server: string }> {
  const [, scheme = '', typedUser, typedPassword, host] = LOGIN_IN_ADDRESS.exec(typed.trim()) ?? [];
  const server = readWebAddress(host ? scheme + host : typed, 'https');
  // The text is not quoted back, since it may hold a password.
  if (!server)
    throw new NodError('invalid', '--ntfy takes a server’s address, such as ntfy.sh or http://nas:8080.');

  const user = decoded(typedUser) || flags.ntfyUser?.trim();
  // As in ntfy's own addresses, a password with no user is a token.
  const token = (!user && decoded(typedPassword)) || secret(flags.ntfyTokenFile, 'NOD_NTFY_TOKEN');
  const given = (user && decoded(typedPassword)) || secret(flags.ntfyPasswordFile, 'NOD_NTFY_PASSWORD');
  return { server, token, user, password: user && !given && !token ? await askPassword(user) : given };
}
