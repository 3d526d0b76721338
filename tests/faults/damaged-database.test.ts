import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startRig, TOLE_URL } from '../support/rig.ts';
import { directClient } from './direct-client.ts';

const PAGE_BYTES = 4096;
const ADVICE = /database is damaged.*Restore nod\.db/;

/** A stopped relay with one approval pending, one whose denial has yet to reach the box, and one on the desk. */
async function stoppedRelay() {
  const rig = await startRig({ generation: 'classic' });
  const { token } = rig.subscriber();
  const waiting = await rig.asked({ tool: 'run_command', description: 'run: rm -r src' });
  const denied = await rig.asked();
  rig.relay.desk.apiFor().ask({ question: 'Deploy?' });
  rig.network.down.add(TOLE_URL);
  await rig.decide(denied, 'deny');
  await rig.stop();
  rig.network.down.clear();
  const file = join(rig.dataDir, 'nod.db');
  const sound = readFileSync(file);

  async function startOn(bytes: Buffer) {
    await rig.stop();
    rmSync(`${file}-wal`, { force: true });
    writeFileSync(file, bytes);
    await rig.restart();
    const call = directClient(rig.relay);
    return (...request) => rig.settle(call(token, ...request));
  }

  /** SQLite has no checksums, so it does not notice this. */
  const withText = (text: string, instead: string) =>
    Buffer.from(sound.toString('latin1').replaceAll(text, instead), 'latin1');

  /** Gives what the relay said was wrong, at its start or to a device. */
  async function complaintsAbout(bytes: Buffer): Promise<string[]> {
    const api = await startOn(bytes).catch((error) => error);
    if (api instanceof Error) return [api.message];
    await rig.advance(11_000);
    const replies = [];
    for (const path of ['/api/state', '/api/history', '/api/me']) replies.push(await api('GET', path));
    replies.push(await api('POST', '/api/test-approval'));
    expect(rig.state().approvals.filter(({ status }) => status === 'approved')).toEqual([]);
    expect(rig.tole.decisions.filter(({ decision }) => decision !== 'deny')).toEqual([]);
    return replies.flatMap(({ body }) => body?.error?.message ?? []);
  }

  return { rig, waiting, sound, startOn, withText, complaintsAbout };
}

test('whichever page is lost, nothing is approved and every failure says what to do', async () => {
  const { sound, complaintsAbout } = await stoppedRelay();
  const complaints = [];
  for (let start = 0; start < sound.length; start += PAGE_BYTES)
    complaints.push(...(await complaintsAbout(Buffer.from(sound).fill(0xa5, start, start + PAGE_BYTES))));
  expect(complaints.length).toBeGreaterThan(10);
  expect(complaints.filter((message) => !ADVICE.test(message))).toEqual([]);
});

test('a file cut short is refused, and a backup of it works', async () => {
  const { sound, complaintsAbout } = await stoppedRelay();
  expect(await complaintsAbout(sound.subarray(0, sound.length / 2))).toEqual([expect.stringMatching(ADVICE)]);
  expect(await complaintsAbout(sound)).toEqual([]);
});

test('a stored record that is no longer JSON is called damage', async () => {
  const { withText, complaintsAbout } = await stoppedRelay();
  expect(await complaintsAbout(withText('"risks":', '"risks"!'))).toEqual([expect.stringMatching(ADVICE)]);
});

test('an allow of text that was damaged on disk is not sent, and the true text is shown', async () => {
  const { rig, waiting, startOn, withText } = await stoppedRelay();
  const api = await startOn(withText('rm -r src', 'rm -r tmp'));
  const { id, digest, subject } = rig.approval(waiting.remoteId);
  expect(subject).toBe('rm -r tmp');
  expect((await api('POST', `/api/approvals/${id}/decision`, { decision: 'allow', digest })).status).toBe(
    409,
  );
  expect(rig.approval(waiting.remoteId)).toMatchObject({ status: 'pending', subject: 'rm -r src' });
  expect(rig.tole.resumes).toEqual([]);
});
