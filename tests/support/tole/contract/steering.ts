import { expect, it } from 'vitest';
import type { Box, Traits } from '../contract.ts';

export function steeringContract(box: Box, traits: Traits) {
  const steer = (id: string, text: string, urgent?: boolean) =>
    box.post(`/sessions/${id}/interrupt`, { text, urgent });

  if (!traits.steering) {
    it('has no such route', async () => {
      expect(await steer(await box.newSession(), 'hurry')).toEqual({
        status: 404,
        body: { error: 'not found' },
      });
    });
    return;
  }

  it('delivers the text before the turn ends', async () => {
    const { id, turn } = await box.startWaiting();
    const body = { queued: true, urgent: false, sessionId: id };
    expect(await steer(id, 'be brief')).toEqual({ status: 202, body });
    expect(box.tole.steered).toEqual([]);
    box.tole.release();
    expect((await turn).body.stopReason).toBe('end_turn');
    expect(box.tole.steered).toEqual(['be brief']);
  });

  it('keeps the text back while a tool call waits for its approval', async () => {
    const { id, turn } = await box.startWaiting('wait then write a.txt hi');
    await steer(id, 'be brief');
    box.tole.release();
    await turn;
    expect(box.tole.steered).toEqual([]);
    await box.decide((await box.rows())[0].id, 'allow');
    await expect.poll(() => box.file('a.txt')).toBe('hi');
    await box.idle(id);
    expect(box.tole.steered).toEqual(['be brief']);
  });

  it('withdraws the tool call when urgent', async () => {
    const { id, turn } = await box.startWaiting('wait then write a.txt hi');
    expect((await steer(id, 'leave it', true)).body.urgent).toBe(true);
    box.tole.release();
    expect((await turn).body).toEqual({ stopReason: 'end_turn', text: 'Done: leave it' });
    expect(await box.rows()).toEqual([]);
  });

  it('refuses when no turn is running, or the session is unknown', async () => {
    expect((await steer(await box.newSession(), 'hurry')).status).toBe(409);
    expect(await steer('gone', 'hurry')).toEqual({ status: 404, body: { error: 'unknown session' } });
  });

  it('takes 16 texts of up to 8192 bytes, and no blank one', async () => {
    const { id } = await box.startWaiting();
    const longest = 'é'.repeat(4096);
    expect((await steer(id, ' ')).status).toBe(400);
    expect((await steer(id, `${longest}.`)).status).toBe(400);
    for (let queued = 0; queued < 16; queued++) expect((await steer(id, longest)).status).toBe(202);
    expect((await steer(id, 'one more')).status).toBe(400);
  });
}
