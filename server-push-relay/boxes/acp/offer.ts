import type { AgentOffer } from '#protocol/session.ts';
import type { Agent } from './agent.ts';
import { readModes, shown, startingMode } from './modes.ts';
import { readOptions } from './options.ts';
import type { Traits } from './presets.ts';

export const newSession = (agent: Agent, cwd: string, { meta }: Traits) =>
  agent.request('session/new', { cwd, mcpServers: [], _meta: meta });

/** What a session starts with unless a person chooses otherwise, from the reply to `newSession`. */
export function startingOffer(reply: unknown, traits: Traits): AgentOffer {
  const modes = readModes(reply, traits);
  return {
    mode: modes && shown({ ...modes, current: startingMode(modes, traits) }),
    options: readOptions(reply),
    commands: [],
  };
}
