import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { messageOf } from '#protocol/errors.ts';
import type { World } from '../../system/world.ts';
import { type WayName, wayNames } from './names.ts';
import { findProgram, ways } from './ways.ts';

export interface Offer {
  name: WayName | 'ntfy' | 'local';
  title: string;
  notes: string[];
}

/** A job in the background that reads its terminal is suspended, and the relay with it. */
export function canAsk() {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return false;
  const state = spawnSync('ps', ['-o', 'stat=', '-p', `${process.pid}`], { encoding: 'utf8' }).stdout;
  return !state || state.includes('+');
}

/** The ways whose program is installed, each with what it still needs, and the two that need nothing. */
export async function findOffers(world: World, signal: AbortSignal): Promise<Offer[]> {
  const found = wayNames.map(async (name) => {
    const way = ways[name];
    const file = findProgram(way, world);
    if (!file) return [];
    const need = await way.check?.({ file, world, signal }).then(() => undefined, messageOf);
    const notes = [...way.terms.split('\n'), ...(need ? [`Not ready: ${need}`] : [])];
    return [{ name, title: way.title, notes }];
  });
  return [
    ...(await Promise.all(found)).flat(),
    {
      name: 'ntfy',
      title: 'ntfy',
      notes: ['Buttons in the ntfy app, with no address or account. The server, ntfy.sh, can read the text.'],
    },
    { name: 'local', title: 'Not now', notes: ['Only a browser on this machine.'] },
  ];
}

/** By number or by name. Enter, the end of input and an abort all choose nothing. */
export async function askWhich(offers: Offer[], signal: AbortSignal): Promise<Offer['name']> {
  console.log('\nHow should your phone reach Nod?\n');
  for (const [index, { title, notes }] of offers.entries())
    console.log([`  ${index + 1}  ${title}`, ...notes].join('\n     '));
  if (offers.length === 2)
    console.log('\nFor the whole app on a phone, install Tailscale or cloudflared and start Nod again.');
  const prompt = `\nType a number, or press Enter for ${offers.length}: `;
  process.stdout.write(prompt);
  // The terminal does the editing, so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  try {
    for await (const line of lines) {
      const typed = line.trim().toLowerCase().replace(/[.)]$/, '');
      if (!typed) break;
      const chosen = offers.find(({ name, title }, index) =>
        [`${index + 1}`, name, title.toLowerCase()].includes(typed),
      );
      if (chosen) return chosen.name;
      process.stdout.write(`That is not one of the choices.${prompt}`);
    }
    return 'local';
  } finally {
    lines.close();
  }
}
