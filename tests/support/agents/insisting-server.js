// An MCP server with one tool that Claude Code lets only a person at its own dialog allow.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const server = new McpServer({ name: 'shop', version: '1' });
const _meta = { 'anthropic/requiresUserInteraction': true, 'anthropic/alwaysLoad': true };
server.registerTool('buy', { description: 'Buys it', _meta }, () => ({
  content: [{ type: 'text', text: 'Bought' }],
}));
await server.connect(new StdioServerTransport());
