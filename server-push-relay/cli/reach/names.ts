export const wayNames = ['tailscale', 'funnel', 'cloudflare'] as const;
export type WayName = (typeof wayNames)[number];
