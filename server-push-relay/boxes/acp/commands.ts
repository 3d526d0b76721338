import * as z from 'zod/mini';
import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import type { AgentOffer } from '#protocol/session.ts';
import { clip } from '#protocol/text.ts';
import { orNull, readable, words } from '../lenient.ts';
import type { Traits } from './presets.ts';
import { list } from './wire.ts';

const Command = z.object({
  name: z.string().check(z.minLength(1), z.maxLength(limits.choiceIdChars)),
  description: words,
  input: orNull(z.object({ hint: words })),
});

/** Those for the menu. A name that begins with `_` is the agent's own plumbing. */
export function readCommands(
  sent: unknown,
  { savingCommands, unlistedCommands = [] }: Traits,
): AgentOffer['commands'] {
  const listed = readable(Command, list.parse(sent))
    .filter(({ name }) => !name.startsWith('_') && !savingCommands?.test(name))
    .slice(0, limits.agentCommands)
    .map(({ name, description, input }) => ({
      name,
      description: description && clip(description, 200),
      hint: input?.hint ? clip(input.hint, 100) : null,
    }));
  return [...unlistedCommands.filter(({ name }) => !listed.some((other) => other.name === name)), ...listed];
}

export function refuseSavingCommand(prompt: string, { savingCommands }: Traits) {
  const [command] = (prompt.startsWith('/') && savingCommands?.exec(prompt.slice(1).trimStart())) || [];
  if (command)
    throw new NodError(
      'refused',
      `/${command} changes what the agent has saved for every session, also those in a terminal. Run it there.`,
    );
}
