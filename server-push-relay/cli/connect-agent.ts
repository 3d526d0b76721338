import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, NodError } from '#protocol/errors.ts';
import { agentLabels } from '#protocol/names.ts';
import type { TerminalAgent } from '#protocol/terminal.ts';
import { visibleLine } from '#protocol/text.ts';
import type { Rewrite } from '../agents/connection.ts';
import { connections, flagsOf, problemReaching, terminalAgents } from '../agents/connections.ts';
import type { HookFlags } from '../agents/hook.ts';
import { rewrite, textOf } from '../agents/settings-files.ts';
import { spelled } from '../agents/spelling.ts';
import { processes } from '../system/processes.ts';
import { printTable } from './print.ts';

const say = (line: string) => console.log(visibleLine(line));
const isInstalled = (program: string) => !!processes.find(program, process.env.PATH ?? '');

/** Agents' settings get shared and printed, so a token is kept in a file of its own. */
const tokenFile = (data: string, agent: TerminalAgent) => join(data, `relay.${agent}-token`);

/** False when every file was already so. */
function apply(rewrites: Rewrite[], tell: (rewrite: Rewrite) => string): boolean {
  const changes = rewrites.filter(({ file, text }) => text !== (textOf(file) ?? null));
  for (const change of changes) {
    try {
      rewrite(change);
    } catch (error) {
      throw new NodError('forbidden', `Cannot write ${change.file}: ${messageOf(error)}`);
    }
    say(tell(change));
  }
  return changes.length > 0;
}

/** Connecting again, as after an update, must not undo that choice. */
function hasOptedOut(agent: TerminalAgent) {
  const command = connections[agent].connected();
  return !!command && flagsOf(command).conversation === false;
}

const sharing = (agent: TerminalAgent, { relay }: HookFlags) =>
  `Its conversations will go to ${relay ?? 'the relay'}: your prompts, its answers, its commands and their output. ` +
  `Secrets that Nod recognises are masked first, and only owners' devices can read them. ` +
  spelled(`To keep them here, run "nod connect ${agent} --no-conversation".`);

const keeping = (agent: TerminalAgent) =>
  'Its conversations stay on this machine: only its requests for approval, and whether it is running, go to the relay. ' +
  spelled(`To read them on your phone, run "nod connect ${agent} --conversation".`);

export async function connect(agent: TerminalAgent, flags: HookFlags) {
  const [label, connection] = [agentLabels[agent], connections[agent]];
  const problem = await problemReaching(flags);
  if (problem && problem.code !== 'unavailable') throw problem;

  const { data, relay, agentTokenFile, patience } = flags;
  const conversation = flags.conversation ?? !hasOptedOut(agent);
  const kept = tokenFile(data, agent);
  const command = [
    ...[process.execPath, realpathSync(process.argv[1] as string), 'hook', agent],
    ...(relay ? ['--relay', relay, '--agent-token-file', agentTokenFile ?? kept] : ['--data', data]),
    conversation ? '--conversation' : '--no-conversation',
    ...(patience ? ['--patience', `${patience}`] : []),
  ];
  const token = { file: kept, text: `${process.env.NOD_AGENT_TOKEN?.trim()}\n`, what: 'the agent token' };
  const rewrites = [...(relay && !agentTokenFile ? [token] : []), ...connection.plan(command)];
  const isChanged = apply(rewrites, ({ file, what }) => `Wrote ${what} to ${file}`);
  say(
    isChanged
      ? `${label} is connected. Start it as you always do; one that is running needs a restart.`
      : `${label} was already connected, so nothing was changed.`,
  );
  say(conversation ? sharing(agent, flags) : keeping(agent));
  for (const line of connection.advice) say(line);
  if (!isInstalled(connection.program)) say(`Note: "${connection.program}" is not on your PATH.`);
  if (problem) say(`Note: ${spelled(problem.message)} Until it answers, prompts stay in the terminal alone.`);
}

export function disconnect(agent: TerminalAgent, { data }: HookFlags) {
  const token = { file: tokenFile(data, agent), text: null, what: 'the agent token' };
  const isChanged = apply(
    [...connections[agent].plan(null), token],
    ({ file, what }) => `Removed ${what} from ${file}`,
  );
  say(`${agentLabels[agent]} ${isChanged ? 'is no longer' : 'was not'} connected.`);
}

function standing(agent: TerminalAgent): string {
  try {
    const command = connections[agent].connected();
    if (!command) return spelled(`no: run "nod connect ${agent}"`);
    const { relay, data, conversation } = flagsOf(command);
    return `yes, to ${relay ?? `the relay on ${data}`}${conversation ? '' : ', without conversations'}`;
  } catch (error) {
    return `unknown. ${messageOf(error)}`;
  }
}

export function listConnections() {
  const installed = (program: string) => (isInstalled(program) ? 'yes' : 'no');
  printTable(
    ['AGENT', 'INSTALLED', 'CONNECTED'],
    [
      ...terminalAgents.map((agent) => [agent, installed(connections[agent].program), standing(agent)]),
      ['gemini', installed('gemini'), spelled('never: see "nod connect gemini"')],
    ],
  );
}
