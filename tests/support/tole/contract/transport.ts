import { expect, it } from 'vitest';
import type { Box, Traits } from '../contract.ts';

const MEBIBYTE = 1024 * 1024;

export function transportContract(box: Box, traits: Traits) {
  const login = () => ({ Authorization: `Bearer ${box.tole.token}` });

  it('answers /health without a token', async () => {
    const more = traits.current ? { protocol: 1, version: expect.any(String) } : {};
    expect(await box.get('/health', {})).toEqual({ status: 200, body: { status: 'ok', ...more } });
  });

  it('refuses a missing or wrong token', async () => {
    const refusal = { status: 401, body: { error: 'unauthorized' } };
    expect(await box.get('/approvals', {})).toEqual(refusal);
    expect(await box.get('/approvals', { Authorization: 'Bearer wrong' })).toEqual(refusal);
  });

  it(`${traits.caseSensitiveLogin ? 'misses' : 'reads'} a lower-case authorization header`, async () => {
    const { status } = await box.get('/approvals', { authorization: login().Authorization });
    expect(status).toBe(traits.caseSensitiveLogin ? 401 : 200);
  });

  it('locks out the right token, and /health, at the tenth failed login', async () => {
    for (let failures = 0; failures < 9; failures++) await box.get('/sessions', {});
    expect((await box.get('/sessions')).status).toBe(200);
    expect((await box.get('/sessions', {})).status).toBe(401);
    expect((await box.get('/sessions')).status).toBe(429);
    expect((await box.get('/health', {})).status).toBe(429);
  });

  it('closes the connection after one request', async () => {
    const response = await box.open('GET', '/health', undefined, { Connection: 'keep-alive' });
    expect(response.resume().headers.connection).toBe('close');
  });

  it('refuses a chunked body', async () => {
    const { status } = await box.post('/sessions', {}, { ...login(), 'Transfer-Encoding': 'chunked' });
    expect(status).toBe(400);
  });

  it('takes a body of 1 MiB and no more', async () => {
    expect((await box.post('/sessions', '{}'.padEnd(MEBIBYTE))).status).toBe(200);
    // Only the length is sent: tole hangs up without reading, and a reset could swallow its reply.
    const tooLong = box.post('/sessions', '', { ...login(), 'Content-Length': String(MEBIBYTE + 1) });
    if (traits.checksBodies) expect((await tooLong).status).toBe(413);
    else await expect(tooLong).rejects.toThrow();
  });

  it('hangs up on the 33rd connection, and running prompts hold one each', async () => {
    const ids = [];
    while (ids.length < 32) ids.push(await box.newSession());
    const held = [];
    for (const id of ids) held.push(await box.startWaiting(`wait ${id}`, id));
    await expect(box.get('/health')).rejects.toThrow();
    box.tole.release();
    await held[0].turn;
    await expect.poll(async () => (await box.get('/health')).status).toBe(200);
  });

  it('tells a missing route from an unknown id by its message', async () => {
    expect(await box.get('/no-such-route')).toEqual({ status: 404, body: { error: 'not found' } });
    expect(await box.get('/sessions/gone/status')).toEqual({
      status: 404,
      body: { error: 'unknown session' },
    });
  });

  it('forgets its queue, its live sessions and the old token in a restart', async () => {
    const row = await box.ask();
    const old = login();
    await box.tole.restart({ token: 'rotated' });
    expect((await box.get('/sessions', old)).status).toBe(401);
    expect((await box.get('/sessions')).body).toEqual({ sessions: [] });
    expect(await box.rows()).toEqual([]);
    expect((await box.decide(row.id, 'allow')).status).toBe(404);
  });
}
