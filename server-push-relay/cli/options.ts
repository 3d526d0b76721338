import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { readDollars } from '../protocol/dollars.ts';
import { readWebAddress, WEB_ADDRESS_ADVICE } from '../protocol/web-address.ts';

function defaultDataDir(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_STATE_HOME) return join(XDG_STATE_HOME, 'nod');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support', 'nod');
  return join((process.platform === 'win32' && LOCALAPPDATA) || join(homedir(), '.local', 'state'), 'nod');
}

/** An option that can also be set by its NOD_* variable. */
export function setting<Value>(
  flags: string,
  description: string,
  read?: (text: string, before: Value) => Value,
) {
  const option = new Option(flags, description);
  option.env(`NOD_${option.name().toUpperCase().replaceAll('-', '_')}`);
  return read ? option.argParser(read) : option;
}

/** A path as typed where the person is: `npm start` moves to the package's folder, and a variable expands no `~`. */
export function path(text: string): string {
  const { INIT_CWD, npm_package_name } = process.env;
  const from = (npm_package_name === 'nod-approvals' && INIT_CWD) || '.';
  return resolve(from, text.trim().replace(/^~(?=$|\/)/, homedir()));
}

export const dataOption = () =>
  setting('--data <dir>', "the relay's data directory", path).default(
    defaultDataDir(),
    'your state directory',
  );

/** A subcommand that takes --data. The one named "list" is the default. */
export const subcommand = (parent: Command, name: string, description: string) =>
  parent
    .command(name, { isDefault: name === 'list' })
    .description(description)
    .addOption(dataOption());

/** Dollars in, cents out. */
export function dollars(text: string): number {
  const amount = readDollars(text);
  if ('problem' in amount) throw new InvalidArgumentError(amount.problem);
  return amount.cents;
}

export function count(text: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(text.trim()))
    throw new InvalidArgumentError('Use a whole number above zero, with no separators.');
  return Number(text);
}

export function port(text: string): number {
  if (!/^\d+$/.test(text.trim()) || Number(text) > 65_535)
    throw new InvalidArgumentError('Use a port from 0 to 65535.');
  return Number(text);
}

export function seconds(text: string): number {
  // Three digits after a comma could be a thousands separator, so that is refused.
  const [, amount = '', unit = 's'] =
    /^(\d*(?:\.\d+|,\d\d?)?)\s*([smh])?$/.exec(text.trim().toLowerCase()) ?? [];
  const value = Number(amount.replace(',', '.')) * { s: 1, m: 60, h: 3600 }[unit as 's' | 'm' | 'h'];
  if (!(value > 0))
    throw new InvalidArgumentError(
      'Use a time above zero with no thousands separator, such as 90, 1.5 or 10m.',
    );
  return value;
}

export const oneOf =
  <Word extends string>(words: readonly Word[]) =>
  (text: string): Word => {
    const word = words.find((candidate) => candidate === text.trim().toLowerCase());
    if (!word) throw new InvalidArgumentError(`Use one of: ${words.join(', ')}.`);
    return word;
  };

export const address = (defaultScheme: 'http' | 'https') => (text: string) => {
  const url = readWebAddress(text, defaultScheme);
  if (!url) throw new InvalidArgumentError(WEB_ADDRESS_ADVICE);
  return url;
};

export const yesOrNo = (text: string) =>
  ['yes', 'true', '1'].includes(oneOf(['yes', 'no', 'true', 'false', '1', '0'])(text));

export const boxAddress = (text: string) => {
  const socket = /^(?:unix:(?:\/\/)?|(?=[/.~]))(.+)/i.exec(text.trim())?.[1];
  return socket ? `unix:${path(socket)}` : address('http')(text);
};

/** Repeat the flag, or separate several by commas or spaces. */
export const origins = (text: string, before: string[] = []) => [
  ...before,
  ...text
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((typed) => new URL(address('https')(typed)).origin),
];

export function email(text: string): string {
  const typed = text.trim().replace(/^mailto:/i, '');
  if (!/^[^\s@]+@[^\s@]+$/.test(typed)) throw new InvalidArgumentError('Use an email address.');
  return typed;
}
