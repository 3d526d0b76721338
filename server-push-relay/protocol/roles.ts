export const roles = ['viewer', 'approver', 'owner'] as const;
export type Role = (typeof roles)[number];

export const hasRole = (held: Role, needed: Role) => roles.indexOf(held) >= roles.indexOf(needed);
