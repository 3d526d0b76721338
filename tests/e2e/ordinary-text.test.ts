import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { openPhone } from '../support/phone.ts';
import { apiClient, startRelay } from '../support/relay-process.ts';
import { sizes } from '../support/screen-tour.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

async function open() {
  const tole = await startSimulatedTole({ generation: 'current' });
  afterTest(tole.stop);
  const relay = await startRelay({ tole });
  const { token } = JSON.parse((await relay.nod('agent', 'add', 'builder', '--json')).stdout);
  const ask = (question: string) =>
    apiClient(relay.url, token)('POST', '/agent/ask', { question, waitSeconds: 0 });
  return { tole, ask, phone: await openPhone(relay, { viewport: sizes.small }) };
}

/** The given words of one line, in the order they are drawn from left to right. */
const drawnOrder = (part: Locator, words: string[]) =>
  part.evaluate((element, wanted) => {
    const leftOf = (word) => {
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (!texts.nextNode().data.includes(word));
      const range = new Range();
      const start = texts.currentNode.data.indexOf(word);
      range.setStart(texts.currentNode, start);
      range.setEnd(texts.currentNode, start + word.length);
      return range.getBoundingClientRect().left;
    };
    return wanted.sort((a, b) => leftOf(a) - leftOf(b));
  }, words);

test('a question has no marks and nothing more to show, while a command stays strict', async () => {
  const { tole, ask, phone } = await open();
  await ask('⚠\ufe0f Deploy? 👨\u200d💻\r\nفایل\u200cها\r\n5\u00a0€');
  tole.ask({ tool: 'run_command', description: 'run: rm a\u00a0b' });

  const question = await phone.card('Deploy?').textContent();
  expect(question).toContain('⚠\ufe0f Deploy? 👨\u200d💻');
  expect(question).toContain('فایل\u200cها\n5\u00a0€');
  expect(question).not.toMatch(/U\+|whole text/);
  expect(await phone.card('rm a').locator('pre').textContent()).toContain('rm a⟨U+00A0⟩b');
});

test('each line runs its own way, and a name reorders neither a sentence nor a command', async () => {
  const { tole, ask, phone } = await open();
  await ask('README עודכן היום\nGive דנה 3 files\nהרץ עם --force');
  tole.ask({ tool: 'run_command', description: 'run: cp אב גד' });
  tole.ask({ tool: 'delete_file', description: 'delete file אב גד' });

  const question = phone.card('README');
  expect(await drawnOrder(question, ['README', 'עודכן'])).toEqual(['עודכן', 'README']);
  expect(await drawnOrder(question.locator('pre'), ['3', 'דנה'])).toEqual(['דנה', '3']);
  expect(await drawnOrder(question, ['הרץ', 'force', '--'])).toEqual(['--', 'force', 'הרץ']);
  for (const part of [phone.card('Delete').locator('h2'), phone.card('cp ').locator('pre')])
    expect(await drawnOrder(part, ['גד', 'אב'])).toEqual(['אב', 'גד']);
  expect(await phone.card('cp ').locator('pre').textContent()).toContain('cp אב גד');
});

test('the whole text says a long command once', async () => {
  const { tole, phone } = await open();
  tole.ask({ tool: 'run_command', description: `run: echo ${'x '.repeat(50)}middle ${'y '.repeat(90)}end` });

  await phone.tap('echo', 'Show the whole text');
  const card = phone.card('y end');
  expect((await card.textContent()).match(/middle/g)).toHaveLength(1);
});
