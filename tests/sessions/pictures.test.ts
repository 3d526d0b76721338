import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../server-push-relay/protocol/limits.ts';
import { prune } from '../../server-push-relay/store/retention.ts';
import { startAcpRig } from '../support/acp/rig.ts';

const picture = (text: string) => ({ mimeType: 'image/png', data: Buffer.from(text).toString('base64') });

async function withPictures(...texts: string[]) {
  const rig = await startAcpRig();
  const viewer = rig.pair('viewer');
  const session = await rig.start('look', { images: texts.map(picture) });
  await rig.ended(session);
  const ids = (await rig.transcript(session)).find(({ type }) => type === 'user').images;
  const read = (id: string, of = session) =>
    viewer.api('GET', `/api/boxes/${of.boxId}/sessions/${of.id}/pictures/${id}`);
  const stored = () => rig.relay.store.all('SELECT id FROM pictures').length;
  return { rig, session, ids, read, stored };
}

test('sent pictures outlast a restart, and are served only under their own session', async () => {
  const { rig, ids, read } = await withPictures('first', 'second');
  const other = await rig.start('other');
  await rig.restart();
  expect([(await read(ids[0])).body, (await read(ids[1])).body]).toEqual(['first', 'second'].map(picture));
  expect((await read(ids[0], other)).status).toBe(404);
});

test('they are deleted with their box', async () => {
  const { rig, stored } = await withPictures('first');
  expect(stored()).toBe(1);
  await rig.relay.catalog.remove(rig.boxId);
  expect(stored()).toBe(0);
});

test('they are deleted with a session that has passed its time', async () => {
  const { rig, session, stored } = await withPictures('first');
  rig.relay.sessions.directory.update(session, { live: false });
  prune(rig.relay.store, 1, rig.clock.now() + 2 * 86_400_000);
  expect(stored()).toBe(0);
});

test('the oldest make room past the limit', async () => {
  const { storedImageBytes } = limits;
  onTestFinished(() => void Object.assign(limits, { storedImageBytes }));
  Object.assign(limits, { storedImageBytes: 12 });
  const { rig, session, ids, read, stored } = await withPictures('first', 'second');
  await rig.prompt(session, 'and this', { images: [picture('third')] });
  expect([(await read(ids[0])).status, (await read(ids[1])).status, stored()]).toEqual([404, 200, 2]);
});

test('those of a prompt that waits make room for none, and reach the agent from the disk', async () => {
  const { storedImageBytes } = limits;
  onTestFinished(() => void Object.assign(limits, { storedImageBytes }));
  Object.assign(limits, { storedImageBytes: 12 });
  const rig = await startAcpRig();
  const session = await rig.start('wait');
  await rig.until(() => rig.agent.held.size > 0);
  const send = (text, ...texts) => rig.prompt(session, text, { images: texts.map(picture) });
  await send('look', 'first', 'second');
  expect(await send('and this', 'third').catch((error) => error)).toMatchObject({ code: 'queue_full' });
  await rig.ended(await rig.start('elsewhere', { images: [picture('fourth')] }));
  rig.agent.release();
  await rig.ended(session, 2);
  const heard = rig.agent.heard.filter(({ method }) => method === 'session/prompt');
  expect(heard.map(({ params }) => params.prompt.slice(1))).toEqual(
    [[], ['fourth'], ['first', 'second']].map((texts) =>
      texts.map((text) => ({ type: 'image', ...picture(text) })),
    ),
  );
});
