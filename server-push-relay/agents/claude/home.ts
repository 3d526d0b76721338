import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const configDir = () => resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));

export const settingsFile = () => join(configDir(), 'settings.json');

/** It tells what it starts, as in `claude-code_2-1-358_harness`. */
export const claudeVersion = () =>
  /^claude-code_(\d+(?:-\d+)+)/.exec(process.env.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.');

/** An editor or the desktop app runs Claude Code with no terminal, and shows dialogs of its own. */
export const isInEditor = () =>
  ['claude-vscode', 'claude-desktop'].includes(process.env.CLAUDE_CODE_ENTRYPOINT ?? '');

export const isInTerminal = () => process.env.CLAUDE_CODE_ENTRYPOINT === 'cli';
