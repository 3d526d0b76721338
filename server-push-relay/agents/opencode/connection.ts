import { homedir } from 'node:os';
import { join } from 'node:path';
import { getNodeValue } from 'jsonc-parser';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { Finding } from '#protocol/finding.ts';
import type { Connection } from '../connection.ts';
import { treeOf, valueAt } from '../jsonc.ts';
import { textOf } from '../settings-files.ts';
import { commandInPlugin, isNodsPlugin, pluginText } from './plugin.ts';

const SETTING = '"permission": { "bash": "ask", "edit": "ask" }';
/** In the order that OpenCode merges them. */
const SETTINGS_FILES = ['config.json', 'opencode.json', 'opencode.jsonc'];
const ACTS = { bash: 'runs commands', edit: 'edits files' };

const inConfig = (...names: string[]) =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode', ...names);
const pluginFile = () => inConfig('plugins', 'nod.js');

/** A lone action stands for every name. */
const rulesIn = (setting: unknown): [name: string, action: unknown][] =>
  typeof setting === 'string' ? [['*', setting]] : Object.entries(setting ?? {});

function permissionsIn(file: string) {
  const text = textOf(file);
  try {
    const setting = text?.trim() ? valueAt(treeOf(text), 'permission') : undefined;
    return rulesIn(setting && getNodeValue(setting));
  } catch (error) {
    throw new NodError('invalid', `Cannot parse ${file}: ${messageOf(error)}.`);
  }
}

/** The last rule that matches counts, and with none a tool is allowed. */
function actsUnasked(tool: string, permissions: [string, unknown][]) {
  const rules = permissions.flatMap(([name, setting]) =>
    name === '*' || name === tool ? rulesIn(setting) : [],
  );
  const catchAll = rules.findLastIndex(([pattern]) => pattern === '*');
  const asksForSome = rules.slice(catchAll + 1).some(([, action]) => action === 'ask');
  return (rules[catchAll]?.[1] ?? 'allow') === 'allow' && !asksForSome;
}

export const connection: Connection = {
  program: 'opencode',

  plan(command) {
    const file = pluginFile();
    const text = textOf(file);
    if (text === undefined || isNodsPlugin(text))
      return [{ file, text: command && pluginText(command), what: 'the plugin' }];
    if (!command) return [];
    throw new NodError(
      'conflict',
      `${file} is not Nod's, so it was left as it is. Rename it and connect again.`,
    );
  },

  connected() {
    const text = textOf(pluginFile());
    return text && isNodsPlugin(text) ? commandInPlugin(text) : undefined;
  },

  advice: [
    `A fresh OpenCode asks about almost nothing. To be asked, put ${SETTING} in its opencode.json.`,
    'Start it once while online: with any plugin, it waits for a package of its own from the npm registry.',
  ],

  async check(): Promise<Finding[]> {
    const { OPENCODE_CONFIG } = process.env;
    const files = [
      ...SETTINGS_FILES.map((name) => inConfig(name)),
      ...(OPENCODE_CONFIG ? [OPENCODE_CONFIG] : []),
    ];
    const permissions = files.flatMap(permissionsIn);
    const unasked = Object.entries(ACTS).flatMap(([tool, act]) =>
      actsUnasked(tool, permissions) ? act : [],
    );
    if (unasked.length === 0) return [];
    const file = files.findLast((file) => textOf(file) !== undefined) ?? inConfig('opencode.json');
    return [
      {
        level: 'warn',
        what: `OpenCode ${unasked.join(' and ')} without asking, unless a project's settings say otherwise`,
        fix: `Put ${SETTING} in ${file}.`,
      },
    ];
  },
};
