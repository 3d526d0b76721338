import { once } from 'node:events';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod/mini';
import { version } from '../../../package.json';
import { PromptTool } from '../../agents/claude/prompt-tool.ts';
import { AgentLink } from '../../agents/link.ts';
import { interruption } from '../../system/patience.ts';
import type { CallRelay } from '../../system/relay-link.ts';
import { AskInput, AskOutput, ask, NotifyInput, notify } from './desk-tools.ts';

type Request = RequestHandlerExtra<ServerRequest, ServerNotification>;

const PROGRESS_MS = 10_000;

const ApproveInput = z.object({
  tool_name: z.string().check(z.minLength(1)),
  input: z.record(z.string(), z.unknown()),
  tool_use_id: z.optional(z.string()),
});

const said = (text: string) => ({ content: [{ type: 'text' as const, text }] });

/** A client gives up on a call that stays silent, and a person can take hours. */
async function withProgress<Result>(
  { _meta, sendNotification }: Request,
  work: (onProgress: (words: string) => void) => Promise<Result>,
) {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return work(() => {});
  let progress = 0;
  let message = 'Waiting for an answer';
  const tell = () => {
    const params = { progressToken, progress: progress++, message };
    sendNotification({ method: 'notifications/progress', params }).catch(() => {});
  };
  tell();
  const timer = setInterval(tell, PROGRESS_MS);
  const onProgress = (words: string) => {
    message = words;
    tell();
  };
  return work(onProgress).finally(() => clearInterval(timer));
}

function addTools(server: McpServer, relay: CallRelay, promptTool: PromptTool) {
  server.registerTool(
    'ask',
    {
      description:
        'Ask the user on their phone, and wait for the answer. Only the status "approved" is a yes. "unanswered" means that nobody replied.',
      inputSchema: AskInput,
      outputSchema: AskOutput,
    },
    async (input, request) => {
      const answer = await withProgress(request, (onProgress) =>
        ask(relay, input, request.signal, onProgress),
      );
      return { ...said(JSON.stringify(answer)), structuredContent: answer };
    },
  );
  server.registerTool(
    'notify',
    { description: 'Tell the user something on their phone that needs no answer.', inputSchema: NotifyInput },
    async (input, { signal }) => {
      await notify(relay, input, signal);
      return said('Sent.');
    },
  );
  server.registerTool(
    'approve',
    {
      description:
        "For Claude Code's --permission-prompt-tool only. To put a question to the user, call ask.",
      inputSchema: ApproveInput,
    },
    async ({ tool_name: tool, input }, request) =>
      said(
        JSON.stringify(await withProgress(request, () => promptTool.decide({ tool, input }, request.signal))),
      ),
  );
}

/** Serves one client on standard input and output, until it leaves. */
export async function serveMcp(relay: CallRelay) {
  const server = new McpServer({ name: 'nod', version });
  const promptTool = new PromptTool(new AgentLink(relay));
  addTools(server, relay, promptTool);
  const left = new Promise((resolve) => {
    process.stdin.on('end', resolve);
    process.stdout.on('error', resolve);
    void once(interruption(), 'abort').then(resolve);
  });
  await server.connect(new StdioServerTransport());
  await left;
  // This cancels each open call, which then withdraws its question.
  await server.close();
  process.stdin.destroy();
  await promptTool.close();
}
