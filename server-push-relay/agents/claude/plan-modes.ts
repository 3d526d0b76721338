import { Tail } from './tail.ts';

const LAST_BYTES = 4_000_000;

/** An account, a policy or a flag decides whether Claude Code has these, and a hook is not told. */
const NOT_ALWAYS_THERE = [
  { id: 'auto', name: 'Auto' },
  { id: 'bypassPermissions', name: 'Bypass permissions' },
];

/** The looser modes that a plan can go on in: the one that every session has, and those that this one has been in. */
export function planModes(transcript?: string) {
  const rows = transcript ? new Tail(transcript, LAST_BYTES).read() : [];
  const used = new Set(rows.map((row) => Object(row).permissionMode));
  return [{ id: 'acceptEdits', name: 'Accept edits' }, ...NOT_ALWAYS_THERE.filter(({ id }) => used.has(id))];
}
