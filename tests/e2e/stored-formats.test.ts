import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dumpDatabase, restoreDatabase } from '../formats/indexeddb.ts';
import { openPhone } from '../support/phone.ts';
import { startRelay } from '../support/relay-process.ts';
import { sessionScreens } from '../support/session-scenarios.ts';
import { startGateway } from '../sw/gateway.ts';
import { DECISION, startScene } from '../sw/scene.ts';
import { startSessionScene } from '../sw/session-scene.ts';

const formats = join(import.meta.dirname, '../formats');
const samples = readdirSync(formats).filter((name) => name.startsWith('indexeddb-'));
const dumpOf = (sample: string) => JSON.parse(readFileSync(join(formats, sample, 'cache.json'), 'utf8'));
const schemaOf = ({ stores }) =>
  Object.entries(stores).map(([name, { records, ...schema }]) => [name, schema]);

test("today's format has a sample, with the same stores and indexes", async () => {
  // Paired through the form, so that the app makes every store itself.
  const { phone } = await startScene({ opened: false });
  await phone.pair();
  const today = await dumpDatabase(phone.page);
  expect(samples, 'run tests/formats/make-indexeddb.ts').toContain(`indexeddb-${today.version}`);
  expect(schemaOf(today)).toEqual(schemaOf(dumpOf(`indexeddb-${today.version}`)));
});

test.each(samples)('%s opens whole with no relay, and its queued answer is sent', async (sample) => {
  const dump = dumpOf(sample);
  const relay = await startRelay();
  const gateway = await startGateway({ '/nod': relay.url, '/elsewhere': relay.url });
  gateway.cut();
  const phone = await openPhone(relay, { url: `${gateway.origin}/elsewhere`, paired: false });
  const { page } = phone;
  const { shows } = sessionScreens(page);
  await restoreDatabase(page, dump);

  await page.goto(`${gateway.origin}/nod/`);
  await phone.card('Deploy “naïve” 🚀?').getByRole('button', { name: 'Approve' }).waitFor();
  await phone.card('Rotate the keys?').getByText('This device may not answer.').waitFor();
  await phone.card('Drop the table?').getByText('Denial queued').waitFor();

  if (dump.stores.texts) {
    await phone.card('Apply the plan?').getByRole('button', { name: 'Show the whole text' }).click();
    await phone.card('Apply the plan?').getByRole('button', { name: 'Approve' }).click({ trial: true });
  }

  await phone.goTo('Sessions');
  await page.getByRole('link', { name: 'say hello' }).click();
  await shows('Done: say hello');
  await expect.poll(() => page.getByLabel('Next prompt').inputValue()).toBe('half a thought');

  const { stores } = await dumpDatabase(page);
  for (const [name, { records }] of Object.entries(dump.stores))
    expect(stores[name].records, name).toHaveLength(records.length);
  const [queued] = dump.stores.outbox.records;
  const { answerId } = stores.outbox.records[0].value;
  expect(answerId).toMatch(queued.value.answerId ?? /^\w{32}$/);
  // Format 1 did not record whether an answer had been tried.
  expect(stores.outbox.records).toMatchObject([{ value: { mayHaveArrived: true, ...queued.value } }]);
  if (sample === 'indexeddb-2') expect(stores.notes.records[0].value.isLoss).toBe(true);
  expect(stores.account.records).toMatchObject(dump.stores.account.records);

  // The relay that wrote the sample is gone, so the gateway answers for it. The outbox follows a good poll.
  const valuesOf = (store) => dump.stores[store].records.map(({ value }) => value);
  const state = { rev: 1, now: Date.now(), boxes: [], sessions: [], approvals: valuesOf('approvals') };
  gateway.intercept(/api\/state$/, () => Response.json(state));
  await page.reload();
  await expect.poll(() => gateway.seen(DECISION)[0]?.line).toContain(valuesOf('outbox')[0].approvalId);
  expect(JSON.parse(gateway.seen(DECISION)[0].body)).toMatchObject({ decision: 'deny', answerId });
});

test.each([1, 2])(
  'an answer with no id in format %i is not said to be withdrawn if it arrived',
  async (format) => {
    const { relay, ask } = await startScene({ opened: false });
    const { id, digest } = await ask('Deploy?');
    const { token, device, api } = await relay.pair({ name: 'Tablet' });
    const { approvals } = (await api('GET', '/api/state')).body;
    const dump = dumpOf(`indexeddb-${format}`);
    const [{ value: queued }] = dumpOf('indexeddb-1').stores.outbox.records;
    const answer = { ...queued, approvalId: id, digest, ...(format === 2 && { mayHaveArrived: true }) };
    dump.stores.outbox.records = [{ key: id, value: answer }];
    dump.stores.approvals.records = [{ key: id, value: approvals[0] }];
    dump.stores.account.records = [{ key: 'current', value: { token, device, pushWanted: false } }];
    await api('POST', `/api/approvals/${id}/decision`, { decision: 'deny', digest });

    const gateway = await startGateway({ '/nod': relay.url, '/elsewhere': relay.url });
    const reconnect = gateway.cut();
    const phone = await openPhone(relay, { url: `${gateway.origin}/elsewhere`, paired: false });
    await restoreDatabase(phone.page, dump);
    await phone.page.goto(`${gateway.origin}/nod/`);
    await phone.card('Deploy?').getByText('May have arrived').first().waitFor();
    await phone.tap('Deploy?', 'Withdraw');
    await phone.card('Deploy?').getByText('Not withdrawn yet').waitFor();
    reconnect();
    await phone.page.getByText('Too late to withdraw: your denial had already arrived.').waitFor();
  },
);

test('what format 2 kept of a session gives way to the relay’s copy, unopened, at the first contact', async () => {
  const { relay, gateway, phone, laptop, stored } = await startSessionScene({ opened: false });
  const start = { requestId: 'from-laptop', goal: 'say hello' };
  const { session } = (await laptop.api('POST', '/api/boxes/tole/sessions', start)).body;
  const { token, device } = await relay.pair({ name: 'Tablet' });
  const dump = dumpOf('indexeddb-2');
  const sampleId = dump.stores.details.records[0].value.session.id;
  for (const name of ['views', 'details', 'transcripts']) {
    const json = JSON.stringify(dump.stores[name].records).replaceAll('say hello', 'an unmasked secret');
    // One of a session that the relay has, and one of a session that it does not.
    dump.stores[name].records = [session.id, 'gone'].flatMap((id) =>
      JSON.parse(json.replaceAll(sampleId, id)),
    );
  }
  dump.stores.outbox.records = [];
  dump.stores.account.records = [{ key: 'current', value: { token, device, pushWanted: false } }];
  // A listed session that has just finished would be fetched anyway.
  gateway.editState((state) => ({ ...state, sessions: [] }));
  await expect.poll(async () => (await laptop.api('GET', '/api/state')).body.sessions[0].state).toBe('idle');
  await phone.page.goto(`${gateway.origin}/nod/health`);
  await restoreDatabase(phone.page, dump);

  await phone.page.goto(`${gateway.origin}/nod/`);
  await phone.page.getByText('All clear').waitFor();
  await expect.poll(async () => JSON.stringify(await stored())).not.toContain('an unmasked secret');
  expect((await stored()).transcripts.map(({ text }) => text)).toContain('Done: say hello');
});
