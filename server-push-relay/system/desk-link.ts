import { readFileSync } from 'node:fs';
import { messageOf, NodError } from '#protocol/errors.ts';
import { type CallRelay, localRelay, remoteRelay } from './relay-link.ts';

export interface DeskFlags {
  data: string;
  relay?: string;
  agentTokenFile?: string;
  /** False leaves this machine free to sleep. */
  keepAwake?: boolean;
}

function agentToken(file: string | undefined): string | undefined {
  try {
    return (file ? readFileSync(file, 'utf8') : process.env.NOD_AGENT_TOKEN)?.trim();
  } catch (error) {
    throw new NodError('invalid', `Cannot read the agent token: ${messageOf(error)}`);
  }
}

export function deskLink({ data, relay, agentTokenFile }: DeskFlags): CallRelay {
  const token = agentToken(agentTokenFile);
  if (!relay && token === undefined) return localRelay(data);
  // Falling back to the terminal's own access would quietly drop the token's ceiling.
  if (!relay)
    throw new NodError('invalid', "An agent token needs the relay's address: pass --relay or set NOD_RELAY.");
  if (!token || !/^[\w-]+$/.test(token))
    throw new NodError('invalid', '--relay needs a token from "nod agent add": set NOD_AGENT_TOKEN.');
  return remoteRelay(relay, token);
}
