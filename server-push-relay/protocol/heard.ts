import * as z from 'zod/mini';
import { TerminalAgent } from './terminal.ts';

/** The last call from one agent's terminals on one machine. */
export const HeardAgent = z.object({
  agent: TerminalAgent,
  host: z.nullable(z.string()),
  /** The agent token that it called with. Null for the relay's own user. */
  tokenId: z.nullable(z.string()),
  heardAt: z.number(),
  agentVersion: z.nullable(z.string()),
  /** Of the Nod beside the agent. */
  nodVersion: z.nullable(z.string()),
});
export type HeardAgent = z.infer<typeof HeardAgent>;

/** The latest comes first. */
export const HeardList = z.object({ heard: z.array(HeardAgent) });
export type HeardList = z.infer<typeof HeardList>;
