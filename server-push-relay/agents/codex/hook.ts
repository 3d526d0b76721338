import type { Hook } from '../link.ts';

export const hook: Hook = async (connect) => {
  if (process.env.NOD_CODEX_BRIDGE)
    return (await import('./bridge.ts')).runBridge(() => connect({ stays: true }));
  return (await import('./exec.ts')).serveExec(connect);
};
