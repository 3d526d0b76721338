import * as z from 'zod/mini';

export const BoxStatus = z.enum(['online', 'unreachable', 'unauthorized']);
export type BoxStatus = z.infer<typeof BoxStatus>;

export const BoxInfo = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(['tole', 'gurtos', 'desk']),
  status: BoxStatus,
  /** When the status last changed. What a box that is not online shows is no newer than this. */
  since: z.number(),
  /** What is wrong and what to do about it. */
  problem: z.nullable(z.string()),
});
export type BoxInfo = z.infer<typeof BoxInfo>;
