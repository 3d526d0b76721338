import * as z from 'zod/mini';
import { figure, orNull, RemoteId, words } from '../lenient.ts';

export const list = z.catch(z.array(z.unknown()), []);
const offered = z.catch(z.coerce.boolean(), false);

export const Greeting = z.object({
  protocolVersion: z.unknown(),
  agentInfo: orNull(z.object({ name: words })),
  agentCapabilities: orNull(
    z.object({
      loadSession: offered,
      promptCapabilities: orNull(z.object({ image: offered })),
      sessionCapabilities: orNull(z.object({ list: offered, resume: offered })),
    }),
  ),
});
export type Greeting = z.infer<typeof Greeting>;

export const Opened = z.object({ sessionId: RemoteId });

export const Listing = z.object({ sessions: list, nextCursor: words });
export const Listed = z.object({ sessionId: RemoteId, cwd: z.string(), title: words, updatedAt: words });

export const Notification = z.object({
  sessionId: z.string(),
  update: z.looseObject({ sessionUpdate: z.string() }),
});
export type Update = z.infer<typeof Notification>['update'];

export const Chunk = z.object({ messageId: words, content: z.object({ type: z.string(), text: words }) });

export const PlanStep = z.object({
  content: z.string(),
  status: z.catch(z.enum(['pending', 'in_progress', 'completed']), 'pending'),
});

export const PermissionRequest = z.object({
  toolCall: z.catch(z.record(z.string(), z.unknown()), {}),
  options: list,
});
export const PermissionOption = z.object({ optionId: z.string(), kind: z.string() });

export const ContextReport = z.object({
  used: figure,
  size: figure,
  cost: orNull(z.object({ amount: z.number(), currency: z.literal('USD') })),
});

export const PromptReply = z.object({
  stopReason: words,
  usage: orNull(
    z.object({
      totalTokens: figure,
      inputTokens: figure,
      outputTokens: figure,
      thoughtTokens: figure,
      cachedReadTokens: figure,
      cachedWriteTokens: figure,
    }),
  ),
  // Where Gemini CLI puts its counts.
  _meta: orNull(
    z.object({ quota: z.object({ token_count: z.object({ input_tokens: figure, output_tokens: figure }) }) }),
  ),
});
export type PromptReply = z.infer<typeof PromptReply>;
