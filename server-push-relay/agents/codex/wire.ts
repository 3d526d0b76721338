import * as z from 'zod/mini';
import { limits } from '#protocol/limits.ts';
import { clip } from '#protocol/text.ts';

const text = z.string();
/** Items of other types use the same names for other things. */
const ifText = z.catch(z.optional(text), undefined);

export const Status = z.object({ type: text });

export const ThreadInfo = z.object({
  id: text,
  cwd: text,
  status: Status,
  preview: z.nullish(text),
  parentThreadId: z.nullish(text),
  ephemeral: z.nullish(z.boolean()),
});
export type ThreadInfo = z.infer<typeof ThreadInfo>;

export const Item = z.object({
  id: text,
  type: text,
  status: ifText,
  text: ifText,
  content: z.catch(z.array(z.object({ text: ifText })), []),
  changes: z.optional(z.unknown()),
});
export type Item = z.infer<typeof Item>;

export const Turn = z.object({
  id: text,
  status: text,
  items: z.array(Item),
  error: z.nullish(z.object({ message: text })),
});
export type Turn = z.infer<typeof Turn>;

export const OfThread = z.object({ thread: ThreadInfo });
export const Resumed = z.extend(OfThread, { initialTurnsPage: z.object({ data: z.array(Turn) }) });

/** Short enough for a report, where a character can count twice. */
export const fitted = (text: string) =>
  text.length > limits.entryChars ? clip(text, limits.entryChars / 2) : text;
