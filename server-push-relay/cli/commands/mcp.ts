import { Command } from 'commander';
import { type DeskFlags, deskLink } from '../desk-link.ts';
import { withDeskOptions } from '../options.ts';

export const mcpCommand = () =>
  withDeskOptions(
    new Command('mcp').description('serve the tools ask, notify and approve to an MCP client, on stdio'),
  ).action(async (flags: DeskFlags) => {
    const relay = deskLink(flags);
    const { serveMcp } = await import('../mcp/server.ts');
    await serveMcp(relay);
  });
