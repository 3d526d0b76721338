import type { RuleName } from '#protocol/rule.ts';
import { sha256 } from '../system/secrets.ts';
import type { Entry } from './entry.ts';

/** What a rule would allow. A request is covered by a rule of its session that has the same `scope`. */
export interface Reach {
  offer: RuleName;
  scope: string;
  command: string | null;
}

/** Undefined for what no rule may cover, whatever the passkey policy. */
export function reachOf({ act, sessionId, content }: Entry): Reach | undefined {
  const { subject, omitted, risks, spend, questions } = content;
  if (!act || !sessionId || subject === null || omitted || spend || questions) return undefined;
  if (act.kind === 'edit') {
    const offer = { id: 'edits', label: 'Edits inside this workspace' };
    const isPlain = risks.length === 0 && act.paths.length > 0;
    const scope = act.workspace ? `edits ${act.workspace}` : 'edits';
    return isPlain ? { offer, scope, command: null } : undefined;
  }
  if (risks.some((risk) => risk !== 'runs_program')) return undefined;
  const offer = { id: 'command', label: 'This exact command again' };
  return { offer, scope: sha256(JSON.stringify(content)), command: subject };
}
