import { basename } from 'node:path';

const OPTIONS = {
  // Nobody is there to answer. Without this ssh opens a dialog on the desktop, or tries empty passwords.
  BatchMode: 'yes',
  // A terminal would echo the protocol, and cut its long lines.
  RequestTTY: 'no',
  // Nod stops each agent's ssh, which would end every connection that shared it.
  ControlMaster: 'no',
  ConnectTimeout: '20',
  // A turn outlasts five minutes of a link that hangs.
  ServerAliveInterval: '15',
  ServerAliveCountMax: '20',
};

export const SSH_ADVICE =
  'The same ssh command must work for the relay’s user with no question about a host key, password or passphrase.';

export const isSsh = ([program = '']: string[]) => /^ssh(\.exe)?$/i.test(basename(program));

/** ssh keeps the first value that it is given, so an option that the command sets itself is left out. */
export function unattended([program = '', ...args]: string[]) {
  const given = args.map((word) => /^(?:-\w*?o)?(\w+)[ =]/.exec(word)?.[1]?.toLowerCase());
  const added = Object.entries(OPTIONS).filter(([name]) => !given.includes(name.toLowerCase()));
  return [program, ...added.map(([name, value]) => `-o${name}=${value}`), ...args];
}
