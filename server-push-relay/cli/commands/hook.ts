import { Command } from 'commander';
import { NodError } from '#protocol/errors.ts';
import { hooks } from '../agents/hook.ts';
import { seconds, setting, withDeskOptions } from '../options.ts';

export const patienceOption = () =>
  setting('--patience <seconds>', 'how long the relay gets for each reply (default: 0.7)', seconds);

const agents = Object.keys(hooks).join(', ');

/** For help and for mistakes. nod.ts runs a real hook before this is loaded. */
export const hookCommand = () =>
  withDeskOptions(
    new Command('hook')
      .description("what nod connect has an agent run; reads the agent's JSON on standard input")
      .argument('<agent>', agents)
      .addOption(patienceOption()),
  ).action(() => {
    throw new NodError('invalid', `The word after "hook" must be one of: ${agents}.`);
  });
