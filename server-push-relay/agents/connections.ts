import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { Finding } from '#protocol/finding.ts';
import { agentLabels } from '#protocol/names.ts';
import type { TerminalAgent } from '#protocol/terminal.ts';
import { deskLink } from '../system/desk-link.ts';
import { connection as claude } from './claude/connection.ts';
import { connection as codex } from './codex/connection.ts';
import type { Connection } from './connection.ts';
import { flagsIn, type HookFlags } from './hook.ts';
import { Line } from './line.ts';
import { connection as opencode } from './opencode/connection.ts';

export const connections: Record<TerminalAgent, Connection> = { claude, codex, opencode };
export const terminalAgents = Object.keys(connections) as TerminalAgent[];

const ANSWER_MS = 5_000;

/** The flags of a connected agent's command. */
export const flagsOf = (command: string[]) => flagsIn(command.slice(command.lastIndexOf('hook') + 2), {});

export const usesRemoteRelay = () =>
  terminalAgents.some((agent) => {
    try {
      return connections[agent].connected()?.includes('--relay');
    } catch {
      // `checkConnections` reports it.
      return false;
    }
  });

/** Undefined when the relay answers, takes the token and is of a version that fits. */
export async function problemReaching(flags: HookFlags): Promise<NodError | undefined> {
  try {
    await new Line(deskLink(flags), ANSWER_MS).checkVersion();
  } catch (error) {
    if (error instanceof NodError) return error;
    throw error;
  }
}

function sharing(agent: TerminalAgent, { conversation, relay }: HookFlags): Finding {
  const label = agentLabels[agent];
  if (conversation) return { level: 'ok', what: `${label} sends its conversations to the relay` };
  if (conversation === false)
    return { level: 'ok', what: `${label} keeps its conversations on this machine, as you chose` };
  return {
    level: 'warn',
    what: `${label} was connected by an earlier Nod, so it sends no conversations`,
    fix: `Run "nod connect ${agent}" again${relay ? ', with its --relay and token' : ''}. Add --no-conversation to keep it so.`,
  };
}

async function checkConnection(agent: TerminalAgent): Promise<Finding[]> {
  const label = agentLabels[agent];
  const command = connections[agent].connected();
  if (!command) return [];
  const flags = flagsOf(command);
  const moved = command
    .slice(0, command.lastIndexOf('hook'))
    .find((word) => isAbsolute(word) && !existsSync(word));
  if (moved) {
    const fix = `Run "nod connect ${agent}" again${flags.relay ? ', with its --relay and token' : ''}.`;
    return [{ level: 'fail', what: `${label} is set to run ${moved}, which is no longer there`, fix }];
  }
  const problem = await problemReaching(flags);
  const reach: Finding = problem
    ? { level: 'fail', what: `${label} cannot reach its relay`, fix: problem.message }
    : { level: 'ok', what: `${label} is connected to ${flags.relay ?? `the relay on ${flags.data}`}` };
  return [reach, sharing(agent, flags), ...(await connections[agent].check())];
}

export async function checkConnections(): Promise<Finding[]> {
  const unread = (agent: TerminalAgent, error: unknown): Finding[] => [
    { level: 'warn', what: `The settings of ${agentLabels[agent]} cannot be checked`, fix: messageOf(error) },
  ];
  const findings = terminalAgents.map((agent) =>
    checkConnection(agent).catch((error) => unread(agent, error)),
  );
  return (await Promise.all(findings)).flat();
}
