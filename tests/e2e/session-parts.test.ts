import { join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { build } from 'vite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { accessibilityFaults } from '../support/accessibility.ts';
import { chromiumFlags, chromiumPath } from '../support/chromium.ts';
import { afterTest } from '../support/cleanup.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { projectRoot } from '../support/relay-process.ts';

// The parts are mounted alone, because no scripted box reaches 5,000 entries or 500 turns quickly.
const ENTRY = join(projectRoot, 'web/parts.js');
const ENTRY_SOURCE = `
  import './styles/theme.css';
  import './styles/base.css';
  import './styles/controls.css';
  import { h, render } from 'preact';
  import { CostReport } from './session/cost/cost-report.tsx';
  import { MissionReport } from './session/cost/mission-report.tsx';
  import { Transcript } from './session/transcript/transcript.tsx';
  const Log = (log) =>
    h('div', { style: { display: 'flex', flexDirection: 'column', height: '30rem' } }, h(Transcript, { log }));
  const parts = { CostReport, MissionReport, Transcript: Log };
  window.show = (name, props) => render(h(parts[name], props), document.querySelector('.stack'));`;
const HTML = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Parts</title>
  <link rel="stylesheet" href="parts.css"><script type="module" src="parts.js"></script>
  <main><h1>Parts</h1><div class="stack"></div></main></html>`;
const TYPES = { js: 'text/javascript', css: 'text/css' };

let browser: Browser;
let files: Map<string, string>;

beforeAll(async () => {
  const { output } = await build({
    configFile: false,
    root: join(projectRoot, 'web'),
    logLevel: 'error',
    plugins: [
      {
        name: 'parts',
        resolveId: (id) => (id === ENTRY ? id : null),
        load: (id) => (id === ENTRY ? ENTRY_SOURCE : null),
      },
    ],
    build: {
      write: false,
      rolldownOptions: { input: ENTRY, output: { entryFileNames: 'parts.js', assetFileNames: 'parts.css' } },
    },
  });
  files = new Map(output.map((file) => [`/${file.fileName}`, file.code ?? file.source]));
  browser = await chromium.launch({ executablePath: chromiumPath(), args: chromiumFlags });
});
afterAll(() => browser?.close());

async function open() {
  const { url } = await loopbackServer((request, response) => {
    response.setHeader('Content-Type', TYPES[request.url.split('.').at(-1)] ?? 'text/html');
    response.setHeader('Content-Security-Policy', "default-src 'self'");
    response.end(files.get(request.url) ?? HTML);
  });
  const context = await browser.newContext({ viewport: { width: 320, height: 640 } });
  afterTest(() => context.close());
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

const show = (page: Page, name: string, props: object) =>
  page.evaluate((json) => window.show(...JSON.parse(json)), JSON.stringify([name, props]));

const entry = (seq: number, type: string, text: string, more = {}) => ({
  seq,
  id: `e${seq}`,
  parentId: null,
  at: null,
  type,
  text,
  truncated: false,
  ...more,
});
const chatter = (length: number) =>
  Array.from({ length }, (_, seq) => entry(seq, 'assistant', `**Say** ${seq}.`));

const everyKind = [
  entry(1, 'user', 'Fix the failing build'),
  entry(2, 'call', '{"path":"src/app.ts"}', { tool: 'read_file' }),
  entry(3, 'result', `<b>\u202e${'W'.repeat(90)}`, { parentId: 'e2', ok: true, truncated: true }),
  entry(4, 'call', 'npm test', { tool: 'run_command' }),
  entry(5, 'result', 'exit 1', { parentId: 'e4', ok: false }),
  entry(6, 'wait', 'write_file src/app.ts'),
  entry(7, 'note', 'The history was shortened.'),
  entry(8, 'error', 'The model timed out.'),
  entry(
    9,
    'assistant',
    '## Fixed\n\n- [x] `app.ts`, see [why](https://example.com/a)\n\n```ts\nconst a = 1;\n```\n\n| File | Lines |\n|---|--:|\n| app.ts | 3 |',
    { truncated: true },
  ),
  entry(10, 'steer', 'Be brief', { turnId: 's', by: 'Pixel', at: 0 }),
  entry(11, 'ask', 'Run git push', { approvalId: 'a' }),
  entry(12, 'answer', 'Not yet', { approvalId: 'a', outcome: 'denied', by: 'Pixel' }),
  entry(13, 'end', '', { turnId: 't', status: 'cancelled' }),
];

const usageOf = (turns: number) => ({
  at: Date.now() - 330_000,
  model: 'large-model-2026-05',
  effort: null,
  contextUsed: 48_200,
  contextWindow: 200_000,
  steps: 31,
  promptTokens: 1_204_000,
  completionTokens: 18_300,
  reasoningTokens: null,
  cachedTokens: 903_000,
  cacheHitRate: 0.75,
  requestSize: {
    first: { prefix: 9600, system: 1200, tools: 8400, history: 300, messages: 2 },
    last: { prefix: 9600, system: 1200, tools: 8400, history: 21_000, messages: 63 },
    historyGrowthPerStep: 690,
  },
  turns: Array.from({ length: turns }, (_, index) => ({
    turn: index + 1,
    steps: 3,
    inputTokens: 4000 + 900 * (index % 7) + 20 * index,
    outputTokens: 900,
    cacheReadTokens: 3000,
    cacheWriteTokens: null,
    reasoningTokens: null,
    costUsd: index === 2 ? null : 0.0004 * (1 + (index % 5)),
  })),
});

const mission = {
  goal: 'Tidy up',
  budget: { maxSteps: 40, maxMinutes: 5 },
  running: false,
  outcome: 'Stopped: it ran out of time.',
  report: { turns: 3, steps: 31, tokens: 81_000, wallSeconds: 312, callsByRisk: { read_only: 21, write: 4 } },
};

test.each([
  ['no report', 'CostReport', { usage: null }, 'unknown'],
  ['no turns', 'CostReport', { usage: usageOf(0) }, 'Cost unknown'],
  ['one turn', 'CostReport', { usage: usageOf(1) }, 'Cost $0.0004'],
  ['an old report', 'CostReport', { usage: usageOf(9), isOld: true }, 'last report, read 5 min ago'],
  ['500 turns', 'CostReport', { usage: usageOf(500) }, 'at least $0.60 1 of 500 turns unknown'],
  ['a mission', 'MissionReport', { mission }, '5 min 12 sec Over the limit of 5 min'],
  ['a transcript', 'Transcript', { entries: everyKind }, 'W Truncated: this is only the start.'],
])('%s reads right, passes axe in light and dark, and fits 320 px', async (_, name, props, words) => {
  const page = await open();
  await show(page, name, props);
  for (const summary of await page.locator('summary').all()) await summary.click();
  await expect.poll(async () => (await page.innerText('main')).replace(/\s+/g, ' ')).toContain(words);
  await page.locator('.markdown-plain').waitFor({ state: 'detached' });
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    expect.soft(await accessibilityFaults(page)).toEqual([]);
  }
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
});

test('a long transcript opens at its end, and follows only a reader who is there', async () => {
  const page = await open();
  const box = page.getByRole('region', { name: 'Transcript' });
  const fromEnd = () => box.evaluate((it) => Math.round(it.scrollHeight - it.scrollTop - it.clientHeight));
  const topOf = async (seq: number) => (await page.getByText(`Say ${seq}.`).boundingBox()).y;

  for (const length of [4990, 5000]) {
    await show(page, 'Transcript', { entries: chatter(length) });
    await page.getByText(`Say ${length - 1}.`).waitFor();
    await expect.poll(fromEnd).toBe(0);
    expect(await box.getByRole('listitem').count()).toBe(61);
  }

  await box.evaluate((it) => it.scrollTo(0, 0));
  await page.getByRole('button', { name: 'Latest' }).waitFor();
  const place = await topOf(4940);
  await show(page, 'Transcript', { entries: chatter(5005) });
  await page.getByText('Say 5004.').waitFor();
  expect(await topOf(4940)).toBe(place);

  await page.getByRole('button', { name: 'Show earlier' }).click();
  await page.getByText('Say 4880.').waitFor();
  expect(Math.abs((await topOf(4940)) - place)).toBeLessThan(2);

  await page.getByRole('button', { name: 'Latest' }).click();
  await expect.poll(fromEnd).toBe(0);
  expect(await box.getByRole('listitem').count()).toBe(61);
});

test('an answer stays readable when the Markdown library cannot be fetched', async () => {
  const page = await open();
  await page.route('**/format-*.js', (route) => route.abort());
  await Promise.all([page.waitForEvent('requestfailed'), show(page, 'Transcript', { entries: chatter(1) })]);
  expect(await page.innerText('.markdown')).toBe('**Say** 0.');
});
