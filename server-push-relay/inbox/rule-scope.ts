import type { RuleName } from '#protocol/rule.ts';
import { visibleLine } from '#protocol/text.ts';
import { looksDestructive } from '../boxes/acts/destructive.ts';
import { sha256 } from '../system/secrets.ts';
import type { Entry } from './entry.ts';

/** What a rule would allow. A request is covered by a rule of its session that has the same `scope`. */
export interface Reach {
  offer: RuleName;
  scope: string;
  command: string | null;
}

/** Writing to one of these can make git or an agent run things without asking. */
const GUARDED = [
  /^\.(git|gitconfig|gitmodules|githooks|husky|pre-commit-config|config)(\..*)?$/i,
  /^(git~\d+|\.?lefthook(-local)?(\.(ya?ml|toml|json))?)$/i,
  /^\.(tole|claude|codex|gemini|opencode|qwen|copilot|agents|cursor|cursorrules|vscode|mcp)(\..*)?$/i,
  /^(opencode\.jsonc?|(agents|claude|gemini|tole|qwen|copilot-instructions)(\.\w+)?\.md)$/i,
];

const isOrdinary = (path: string) =>
  visibleLine(path) === path &&
  path
    .normalize('NFKC')
    .split(/[\\/:]/)
    // Windows drops the dots and spaces at a name's end.
    .every((name) => name !== '..' && !GUARDED.some((guarded) => guarded.test(name.replace(/[. ]+$/, ''))));

/** Undefined for what no rule may cover, whatever the passkey policy. */
export function reachOf({ act, sessionId, content }: Entry): Reach | undefined {
  const { subject, omitted, risks, spend, questions } = content;
  if (!act || !sessionId || subject === null || omitted || spend || questions) return undefined;
  if (act.kind === 'edit') {
    const offer = { id: 'edits', label: 'Edits inside this workspace' };
    const isPlain = risks.length === 0 && act.paths.length > 0 && act.paths.every(isOrdinary);
    const scope = act.workspace ? `edits ${act.workspace}` : 'edits';
    return isPlain ? { offer, scope, command: null } : undefined;
  }
  // Not every box marks a command that cannot be undone.
  if (risks.some((risk) => risk !== 'runs_program') || looksDestructive(subject)) return undefined;
  const offer = { id: 'command', label: 'This exact command again' };
  return { offer, scope: sha256(JSON.stringify(content)), command: subject };
}
