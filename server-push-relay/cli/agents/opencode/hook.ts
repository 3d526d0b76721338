import type { Hook } from '../hook.ts';

export const hook: Hook = async () => {};
