import { Command } from 'commander';
import { NodError } from '#protocol/errors.ts';
import { type HookFlags, hooks, isHooked } from '../agents/hook.ts';
import { withDeskOptions } from '../options.ts';
import { patienceOption } from './hook.ts';

const agents = Object.keys(hooks).join(', ');

const NO_GEMINI =
  'No hook can approve a prompt of Gemini CLI. Start it from the phone instead: "nod box add --acp gemini --workspace DIR".';

async function run(words: string[], flags: HookFlags & { remove?: boolean }) {
  const { connect, disconnect, listConnections } = await import('../agents/connect.ts');
  if (words.length === 0 && !flags.remove) return listConnections();
  const agent = words
    .join('')
    .toLowerCase()
    .replace(/[\s_-]/g, '')
    .replace(/(?<=^claude)code$|cli$/, '');
  if (agent === 'gemini') throw new NodError('unsupported', NO_GEMINI);
  if (!isHooked(agent)) throw new NodError('invalid', `Name one agent: ${agents}.`);
  return flags.remove ? disconnect(agent, flags) : connect(agent, flags);
}

export const connectCommand = () =>
  withDeskOptions(
    new Command('connect')
      .description("have an agent's terminal prompts reach your phone too; alone, list the agents")
      .argument('[agent...]', `one of: ${agents}`)
      .option('--remove', "take Nod out of the agent's settings")
      .addOption(patienceOption()),
  ).action(run);
