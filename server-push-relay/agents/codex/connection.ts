import * as z from 'zod/mini';
import { messageOf } from '#protocol/errors.ts';
import type { Finding } from '#protocol/finding.ts';
import type { Connection } from '../connection.ts';
import { hookCommandIn, planHooks } from '../hook-settings.ts';
import type { AppServer } from './app-server.ts';
import { configFile, configuredBridge, planBridge, readConfig } from './config.ts';
import { codexHome, hooksFile } from './home.ts';

const EVENTS = {
  PermissionRequest: { timeout: 86_400 },
  UserPromptSubmit: { timeout: 60 },
  SessionEnd: { timeout: 3 },
};
const DAEMON_MS = 5_000;

/** The daemon's socket is a Unix one, which Node cannot open on Windows. */
const canBridge = () => process.platform !== 'win32';
const NO_BRIDGE =
  'On Windows, Nod can answer only "codex exec". Other sessions show that they wait in the terminal.';

const HOW_TO_TRUST = 'Start "codex", and trust Nod\'s hooks when it asks you to review them.';
const UNTRUSTED: Finding = {
  level: 'warn',
  what: 'Codex does not trust Nod\'s hooks yet, so Nod does not see sessions begun with -c or --profile, and "codex exec" refuses whatever needs approval',
  fix: HOW_TO_TRUST,
};

const HOOKS_OFF: Finding = {
  level: 'warn',
  what: 'Codex has its hooks turned off, so Nod sees neither "codex exec" nor sessions begun with -c or --profile',
  fix: 'Take "hooks = false" out of [features] in its config.toml.',
};

const HooksOff = z.object({ features: z.object({ hooks: z.literal(false) }) });
const Hook = z.object({ command: z.nullish(z.string()), trustStatus: z.string(), enabled: z.boolean() });
const HookList = z.object({ data: z.array(z.object({ hooks: z.array(Hook) })) });

function checkSettings(): Finding[] {
  const { settings } = readConfig();
  const never = (key: string, value: string, effect: string): Finding[] =>
    settings[key] === value
      ? [
          {
            level: 'warn',
            what: `Codex has ${key} = "${value}", so ${effect}`,
            fix: `Take that out of ${configFile()}.`,
          },
        ]
      : [];
  const fix = 'Run "nod connect codex" again.';
  const missing = (what: string): Finding[] => [{ level: 'fail', what, fix }];
  return [
    ...never('approval_policy', 'never', 'it asks nobody'),
    ...never('sandbox_mode', 'danger-full-access', 'most commands run without asking'),
    ...never('approvals_reviewer', 'auto_review', 'a model answers its prompts'),
    ...never('approvals_reviewer', 'guardian_subagent', 'a model answers its prompts'),
    ...(HooksOff.safeParse(settings).success ? [HOOKS_OFF] : []),
    ...(configuredBridge()?.isEnabled || !canBridge()
      ? []
      : missing(`Nod's bridge is missing or disabled in ${configFile()}`)),
    ...(hookCommandIn(hooksFile()) ? [] : missing(`Nod's hooks are missing from ${hooksFile()}`)),
  ];
}

/** Only the daemon can tell whether a hook has changed since it was trusted. */
async function isTrusted(server: AppServer | undefined) {
  if (!server)
    return JSON.stringify(readConfig().settings.hooks ?? {}).includes('hooks.json:permission_request:');
  const { data } = HookList.parse(await server.call('hooks/list', { cwds: [codexHome()] }, DAEMON_MS));
  return data
    .flatMap(({ hooks }) => hooks)
    .every(
      ({ command, trustStatus, enabled }) =>
        !command?.includes(' hook codex') || (enabled && trustStatus === 'trusted'),
    );
}

async function checkBridge(server: AppServer | undefined): Promise<Finding> {
  if (!canBridge()) return { level: 'warn', what: NO_BRIDGE, fix: 'Run Codex and Nod in WSL.' };
  if (!server) return { level: 'ok', what: "Codex's daemon is not running, so its version was not checked" };
  const isNeeded = (await server.loadedThreads(DAEMON_MS)).length > 0;
  const stepDown = isNeeded && (await import('./lock.ts')).takeLock();
  if (!stepDown) return { level: 'ok', what: `Codex ${server.version} answers on its socket` };
  stepDown();
  return {
    level: 'warn',
    what: "Codex is running without Nod's bridge",
    fix: 'Start a new "codex" session.',
  };
}

async function checkDaemon(): Promise<Finding[]> {
  let server: AppServer | undefined;
  try {
    server = await (await import('./app-server.ts')).AppServer.open(DAEMON_MS);
    return [await checkBridge(server), ...((await isTrusted(server)) ? [] : [UNTRUSTED])];
  } catch (error) {
    const fix = 'Update Codex and Nod, then run "codex app-server daemon restart".';
    return [{ level: 'fail', what: `Nod cannot use Codex's socket. ${messageOf(error)}`, fix }];
  } finally {
    server?.close();
  }
}

export const connection: Connection = {
  program: 'codex',
  plan: (command) => [planBridge(canBridge() ? command : null), planHooks(hooksFile(), EVENTS, command)],
  connected: () => configuredBridge()?.command ?? hookCommandIn(hooksFile()),
  advice: [
    `For "codex exec", -c and --profile too: ${HOW_TO_TRUST} Only you can give that consent.`,
    ...(canBridge() ? [] : [NO_BRIDGE]),
  ],
  check: async () => [...checkSettings(), ...(await checkDaemon())],
};
