import { expect, test } from 'vitest';
import { limitEntrySize } from '../../vite.entry-size.ts';
import { builtApp, startRelay } from '../support/relay-process.ts';

test('the entry script and styles are served compressed and immutable, and the page that names them is not kept', async () => {
  const { url } = await startRelay();
  const page = await fetch(`${url}/`);
  expect(page.headers.get('cache-control')).toBe('no-cache');
  const assets = (await page.text()).match(/assets\/[^"]+/g);
  expect(assets.map((path) => path.split('.').at(-1))).toEqual(expect.arrayContaining(['js', 'css']));
  for (const path of assets) {
    for (const encoding of ['br', 'gzip']) {
      const { headers } = await fetch(`${url}/${path}`, { headers: { 'accept-encoding': encoding } });
      expect(headers.get('content-encoding')).toBe(encoding);
      expect(headers.get('cache-control')).toContain('immutable');
    }
  }
});

test('a large reply is compressed for a client that takes it, and a small one never', async () => {
  const relay = await startRelay();
  const { token, api } = await relay.pair();
  const state = (encoding) =>
    fetch(`${relay.url}/api/state`, {
      headers: { authorization: `Bearer ${token}`, 'accept-encoding': encoding },
    });
  expect((await state('gzip')).headers.get('content-encoding')).toBeNull();

  const question = 'Déployer ? '.repeat(1_000).trim();
  void relay.nod('ask', question);
  await expect.poll(async () => (await api('GET', '/api/state')).body.approvals).toHaveLength(1);
  for (const [encoding, used] of [
    ['gzip, br', 'gzip'],
    ['identity', null],
  ]) {
    const reply = await state(encoding);
    expect(reply.headers.get('content-encoding')).toBe(used);
    expect((await reply.json()).approvals[0].subject).toBe(question);
  }
});

test('the build fails when its entry is over the limit', () => {
  const build = (limit) =>
    limitEntrySize(limit).writeBundle.call(
      {
        error(message) {
          throw new Error(message);
        },
      },
      { dir: builtApp },
    );
  expect(() => build(undefined)).not.toThrow();
  expect(() => build(10_000)).toThrow('over the limit of 10000');
});
