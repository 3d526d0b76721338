import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { inhibitors } from '../find-program.ts';
import { loopbackServer } from '../loopback-server.ts';
import { tempDir } from '../temp.ts';
import { startModel } from './model.ts';
import { callsFor } from './tools.ts';

// Long, since tole blanks its key out of error texts and Claude Code knows one by its last 20 characters.
const KEY = 'dummy-key-for-the-scripted-model';

type Setup = { env: Record<string, string>; files?: Record<string, object | string> };

/** What points each agent at the model, and keeps it from calling home. With `asks`, it asks before it acts. */
const setups = {
  tole: (url) => ({
    env: { TOLE_BASE_URL: `${url}/v1`, TOLE_API_KEY: KEY, TOLE_MODEL: 'scripted', TOLE_NO_UPDATE_CHECK: '1' },
  }),

  claude: (url, workspace, asks) => ({
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
    },
    files: {
      '.claude/settings.json': asks ? { permissions: { defaultMode: 'default' } } : {},
      '.claude.json': {
        hasCompletedOnboarding: true,
        hasSeenAutoDefaultNudge: true,
        customApiKeyResponses: { approved: [KEY.slice(-20)] },
        projects: { [workspace]: { hasTrustDialogAccepted: true } },
      },
    },
  }),

  codex: (url, workspace, asks) => ({
    env: { SCRIPTED_KEY: KEY },
    files: {
      '.codex/config.toml': `
        model = "gpt-5.5"
        model_provider = "scripted"
        ${asks ? 'approval_policy = "on-request"\nsandbox_mode = "read-only"' : ''}
        check_for_update_on_startup = false
        analytics.enabled = false
        features.default_mode_request_user_input = true
        suppress_unstable_features_warning = true
        features.plugins = false
        projects.${JSON.stringify(workspace)}.trust_level = "trusted"

        [model_providers.scripted]
        name = "Scripted"
        base_url = "${url}/v1"
        env_key = "SCRIPTED_KEY"
        wire_api = "responses"
      `,
    },
  }),

  gemini: (url, workspace) => ({
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_MODEL: 'gemini-2.5-pro' },
    files: {
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
      },
      '.gemini/trustedFolders.json': { [workspace]: 'TRUST_FOLDER' },
    },
  }),

  opencode: (url, _workspace, asks) => ({
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    },
    files: {
      '.config/opencode/opencode.json': {
        model: 'scripted/scripted',
        ...(asks && { permission: { bash: 'ask', edit: 'ask' } }),
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { scripted: { modalities: { input: ['text', 'image'], output: ['text'] } } },
          },
        },
      },
    },
  }),
} satisfies Record<string, (modelUrl: string, workspace: string, asks: boolean) => Setup>;

export type AgentName = keyof typeof setups;

/**
 * An empty home and git workspace for the agent whose commands are in `bin`, with a scripted model. `env` is its whole
 * environment. Whatever it sends to another machine goes to a proxy that passes nothing on. With `asks: false`
 * its permissions are those of a fresh install.
 */
export async function makeHome(
  agent: AgentName,
  bin: string,
  { asks = true, tools = agent as Parameters<typeof callsFor>[0] } = {},
) {
  const [home, workspace, temp] = [tempDir(), tempDir(), tempDir()];
  const model = await startModel((act) => callsFor(tools, act, workspace));
  const deadEnd = await loopbackServer((_request, response) => response.writeHead(403).end());
  const { env: own, files = {} }: Setup = setups[agent](model.url, workspace, asks);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  const proxies = { HTTP_PROXY: deadEnd.url, HTTPS_PROXY: deadEnd.url, NO_PROXY: '127.0.0.1,localhost' };
  const env = {
    PATH: [bin, inhibitors, dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
    HOME: home,
    TMPDIR: temp,
    ...proxies,
    ...Object.fromEntries(Object.entries(proxies).map(([name, value]) => [name.toLowerCase(), value])),
    ...own,
  };
  execFileSync('git', ['init', '--quiet'], { cwd: workspace, env });
  return { home, workspace, env, model };
}
