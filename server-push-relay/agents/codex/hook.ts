import type { Hook } from '../link.ts';

export const hook: Hook = async (connect) => {
  const { NOD_CODEX_BRIDGE, NOD_CODEX_FOLLOW } = process.env;
  const stay = () => connect({ stays: true });
  if (NOD_CODEX_BRIDGE) return (await import('./bridge.ts')).runBridge(stay);
  if (NOD_CODEX_FOLLOW)
    return (await import('./follower.ts')).runFollower(stay(), JSON.parse(NOD_CODEX_FOLLOW));
  return (await import('./events.ts')).serveEvent(connect);
};
