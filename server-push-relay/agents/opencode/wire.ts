import * as z from 'zod/mini';
import { orNull } from '../../boxes/lenient.ts';

/** One of the lines that the plugin sends. The names with a dot are OpenCode's own events. */
export const line = <Type extends string, Properties>(type: Type, properties: z.ZodMiniType<Properties>) =>
  z.object({ type: z.literal(type), properties });

/** The plugin's own. `version2` is its first line in OpenCode 2, with the server's process. */
export const PluginLine = z.discriminatedUnion('type', [
  line('version2', z.object({ pid: z.number(), version: z.optional(z.string()) })),
  line('posted', z.object({ requestID: z.string(), ok: z.boolean() })),
]);

/**
 * Has the plugin call OpenCode: a route in version 1, and a method in version 2. It says whether OpenCode took it, or
 * undefined if OpenCode ended first.
 */
export type Post = (url: string, body?: object) => Promise<boolean | undefined>;

/** In version 1's terms. */
export const PermissionAsked = z.object({
  id: z.string(),
  sessionID: z.string(),
  permission: z.catch(z.string(), 'tool'),
  patterns: z.optional(z.unknown()),
  metadata: z.catch(z.record(z.string(), z.unknown()), {}),
  /** The tool call that asks, where it can be told which. */
  call: orNull(z.object({ tool: z.string(), input: z.unknown() })),
});
export type PermissionAsked = z.infer<typeof PermissionAsked>;

export const Spent = z.object({
  cost: z.optional(z.number().check(z.nonnegative())),
  tokens: orNull(
    z.object({
      input: z.number(),
      output: z.number(),
      reasoning: z.number(),
      cache: z.object({ read: z.number(), write: z.number() }),
    }),
  ),
});
export type Spent = z.infer<typeof Spent>;

export interface RequestId {
  id: string;
  sessionId: string;
}

/** What can be done to OpenCode, in either version. */
export interface Controls {
  /** Never `always`, which covers more than the card shows. */
  permit(request: RequestId, reply: 'once' | 'reject', message?: string): ReturnType<Post>;
  /** The labels and words for each question. Without them, it dismisses the questions. */
  answer(request: RequestId, answers?: string[][]): ReturnType<Post>;
  /** It joins a turn that is running. */
  prompt(sessionId: string, text: string): ReturnType<Post>;
  interrupt(sessionId: string): ReturnType<Post>;
}

export interface Version extends Controls {
  hear(line: unknown): unknown;
}
