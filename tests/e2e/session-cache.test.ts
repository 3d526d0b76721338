import { expect, test } from 'vitest';
import { bounds } from '../../sw/client/cache-bounds.ts';
import { startSessionScene } from '../sw/session-scene.ts';

test('a transcript is followed only while it is on screen, and its latest entries are kept', async () => {
  const { tole, gateway, phone, page, stored, shows } = await startSessionScene();
  const total = bounds.transcriptEntries + 100;
  const id = tole.addSession({ name: 'Long one', busy: true });
  // The running turn's prompt is the first entry.
  tole.addEntries(id, total - 2);
  const openPolls = () => gateway.seen(/transcript.*wait=20/).filter(({ open }) => open).length;

  await phone.goTo('Sessions');
  await page.getByRole('link', { name: 'Long one', busy: true }).click();
  await shows(`Message ${total - 1}`);
  await expect.poll(openPolls).toBe(1);
  tole.addEntries(id, 1);
  await shows(`Message ${total}`);
  await phone.goTo('Inbox');
  await expect.poll(openPolls).toBe(0);
  expect((await stored()).transcripts).toHaveLength(bounds.transcriptEntries);

  gateway.cut();
  await page.goBack();
  await shows(`Message ${total}`);
  await shows('The start of this transcript is not kept');
  await shows('Transcript read');
});

test('past the bound, the session viewed least recently goes', async () => {
  const { tole, laptop, page, stored, shows } = await startSessionScene();
  const ids = Array.from({ length: bounds.sessions + 1 }, (_, n) => tole.addSession({ name: `Job ${n}.` }));
  const listed = async () => (await laptop.api('GET', '/api/state')).body.sessions;
  await expect.poll(listed).toHaveLength(ids.length);
  const [{ boxId }] = await listed();
  const kept = async () => (await stored()).details.map(({ session }) => session.id);

  for (const index of [...ids.keys()].toSpliced(-1, 0, 0)) {
    await page.evaluate((hash) => location.assign(hash), `#/sessions/${boxId}/${ids[index]}`);
    await shows(`Job ${index}.`);
    await expect.poll(kept).toContain(ids[index]);
  }
  expect(await kept()).toHaveLength(bounds.sessions);
  expect(await kept()).not.toContain(ids[1]);
});

test('a newer schema opens while an older tab is open, and that tab says to reload', async () => {
  const { phone, gateway, start, shows } = await startSessionScene();
  await start('say hello');
  const newer = await phone.context.newPage();
  await newer.goto(`${gateway.origin}/nod/health`);

  // This never resolves while the tab or its worker holds a connection.
  const accounts = await newer.evaluate(async () => {
    const [{ name, version }] = await indexedDB.databases();
    const opening = indexedDB.open(name, version + 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore('newer');
    await new Promise((onsuccess, onerror) => Object.assign(opening, { onsuccess, onerror }));
    const counting = opening.result.transaction('account').objectStore('account').count();
    await new Promise((onsuccess) => Object.assign(counting, { onsuccess }));
    return counting.result;
  });
  expect(accounts).toBe(1);

  await phone.page.evaluate(() => dispatchEvent(new Event('online')));
  await shows('A newer version of Nod is in use');
});

test('a turn that finished unseen, and the list of past sessions, can be read offline', async () => {
  const { laptop, gateway, phone, page, stored, shows } = await startSessionScene();
  await laptop.api('POST', '/api/boxes/tole/sessions', { requestId: 'from-laptop', goal: 'say hello' });
  await expect.poll(async () => (await stored()).details[0]?.turns[0].answer).toBe('Done: say hello');
  gateway.cut();
  await shows('Offline');

  await phone.goTo('Sessions');
  await page.getByRole('link', { name: 'Past sessions' }).click();
  await shows('Only those that this device knows of');
  await page.getByRole('link', { name: 'say hello' }).click();
  await page.getByRole('list', { name: 'Conversation' }).getByText('Done: say hello').waitFor();
});
