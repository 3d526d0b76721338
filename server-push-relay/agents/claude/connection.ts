import { join } from 'node:path';
import type { Finding } from '#protocol/finding.ts';
import type { Connection } from '../connection.ts';
import { type HookEvents, hookCommandIn, planHooks, readSettings } from '../hook-settings.ts';
import { configDir } from './status.ts';

const DAY_SECONDS = 86_400;
const UNAWAITED = { async: true };

const EVENTS: HookEvents = {
  PermissionRequest: { timeout: DAY_SECONDS },
  SessionStart: UNAWAITED,
  PostToolUse: UNAWAITED,
  PostToolUseFailure: UNAWAITED,
  Notification: UNAWAITED,
  // Awaited, once a turn, so that they arrive in order and before a run with -p exits.
  UserPromptSubmit: {},
  Stop: {},
  StopFailure: {},
  SessionEnd: {},
};

const settingsFile = () => join(configDir(), 'settings.json');

const AUTO = 'decides most calls itself, and some of its prompts can be answered only in the terminal';
const QUIET_MODES = new Map([
  ['bypassPermissions', 'runs everything without asking'],
  ['dontAsk', 'refuses whatever it would have asked about'],
  ['acceptEdits', 'edits files without asking'],
  ['auto', AUTO],
]);

async function check(): Promise<Finding[]> {
  const file = settingsFile();
  const { disableAllHooks, permissions } = readSettings(file);
  const mode = (permissions as { defaultMode?: string } | null | undefined)?.defaultMode ?? 'auto';
  const effect = QUIET_MODES.get(mode);
  const findings: Finding[] = [];
  if (disableAllHooks === true)
    findings.push({
      level: 'fail',
      what: 'Claude Code runs no hooks, so nothing reaches Nod',
      fix: `Take "disableAllHooks" out of ${file}.`,
    });
  if (effect)
    findings.push({
      level: 'warn',
      what: `Claude Code starts in the mode "${mode}", which ${effect}`,
      fix: `To be asked each time, set "permissions": { "defaultMode": "default" } in ${file}.`,
    });
  return findings;
}

export const connection: Connection = {
  program: 'claude',
  plan: (command) => [planHooks(settingsFile(), EVENTS, command)],
  connected: () => hookCommandIn(settingsFile()),
  advice: [
    'In auto mode it decides most calls itself. To be asked each time, switch to manual mode with Shift+Tab.',
  ],
  check,
};
