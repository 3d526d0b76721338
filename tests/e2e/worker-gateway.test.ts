import { expect, test } from 'vitest';
import { startScene } from '../sw/scene.ts';

test('a gateway that tampers with tokens, or refuses in the relay’s own words, unpairs nobody', async () => {
  const { phone, gateway, relay, ask, shows, stored, statusOf } = await startScene();
  await ask('Deploy?');
  await phone.card('Deploy?').waitFor();
  const lookalike = { error: { code: 'unauthorized', message: 'No.' } };
  const restore = [];
  for (const [handler, words] of [
    [() => Response.json(lookalike, { status: 401 }), 'Sign-in needed'],
    [(_forward, path) => fetch(relay.url + path.replace('/nod', '')), 'drops this device’s token'],
    [() => new Response('<h1>Forbidden</h1>', { status: 403 }), 'Sign-in needed'],
  ]) {
    restore.push(gateway.intercept(/api\//, handler));
    await phone.page.reload();
    await shows(words);
  }
  await phone.tap('Deploy?', 'Approve');
  await expect.poll(stored).toMatchObject({ account: [{}], outbox: [{ mayHaveArrived: false }] });

  for (const end of restore) end();
  await expect.poll(() => statusOf('Deploy?')).toBe('approved');
});

test('a login page that comes with a 200 is never kept as a part of the app', async () => {
  const { phone, gateway } = await startScene({ opened: false });
  const login = () => new Response('<h1>Log in</h1>', { headers: { 'content-type': 'text/html' } });
  const stop = gateway.intercept(/index\.html/, login);
  let hasFailed = false;
  phone.worker.cdp.on('ServiceWorker.workerVersionUpdated', ({ versions }) => {
    hasFailed ||= versions.some(({ status }) => status === 'redundant');
  });
  await phone.open();
  await expect.poll(() => hasFailed).toBe(true);

  stop();
  await phone.page.reload();
  await phone.worker.activated();
  await phone.page.reload();
  await phone.page.getByLabel('Pairing code').waitFor();
  phone.problems.splice(
    0,
    Infinity,
    ...phone.problems.filter((problem) => !problem.includes('other than the relay')),
  );
});
