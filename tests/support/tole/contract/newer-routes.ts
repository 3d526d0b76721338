import { expect, it } from 'vitest';
import type { Box, Traits } from '../contract.ts';
import type { Json } from '../wire.ts';

export function newerRoutesContract(box: Box, traits: Traits) {
  if (traits.current) return presentContract(box);

  it('lacks them, and takes "index" for a session id', async () => {
    const id = await box.newSession();
    const missing = { status: 404, body: { error: 'not found' } };
    for (const path of ['/info', '/missions/m', `/sessions/${id}/entries`, `/sessions/${id}/events`]) {
      expect(await box.get(path)).toEqual(missing);
    }
    expect(await box.post(`/sessions/${id}/name`, { name: 'Docs' })).toEqual(missing);
    expect(await box.get('/sessions/index')).toEqual({ status: 404, body: { error: 'unknown session' } });
  });

  it('ignores resume and plan_mode, and opens a new session that can write', async () => {
    const old = await box.newSession();
    const { sessionId } = (await box.post('/sessions', { resume: old, plan_mode: true })).body;
    expect(sessionId).not.toBe(old);
    await box.prompt(sessionId, 'write a.txt hi');
    expect(await box.statuses()).toEqual(['pending']);
  });
}

function presentContract(box: Box) {
  async function missionEnd(id: string) {
    const read = async () => (await box.get(`/missions/${id}`)).body;
    await expect.poll(async () => (await read()).running).toBe(false);
    return read();
  }

  it('lists its features', async () => {
    const features = expect.arrayContaining(['entries', 'events.sse', 'missions', 'resume']);
    expect((await box.get('/info')).body).toMatchObject({ protocolVersion: 1, features });
  });

  it('pages the transcript of an allowed write', async () => {
    const { id, sessionId } = await box.ask();
    await box.decide(id, 'allow');
    await expect.poll(() => box.file('a.txt')).toBe('hi');
    await box.idle(sessionId);
    const first = (await box.get(`/sessions/${sessionId}/entries?limit=2`)).body;
    const rest = (await box.get(`/sessions/${sessionId}/entries?after=${first.nextAfter}`)).body;
    expect([first.hasMore, rest.hasMore, rest.nextAfter]).toEqual([true, false, first.lastSeq]);
    expect([...first.entries, ...rest.entries]).toMatchObject([
      { type: 'message', payload: { role: 'user', text: 'write a.txt hi' } },
      { type: 'error', payload: { error: 'approval required' } },
      { type: 'message', payload: { denial_note: true } },
      { type: 'intent', payload: { tool: 'write_file', input: { path: 'a.txt', content: 'hi' } } },
      { type: 'tool_result', parentId: rest.entries[1].id, payload: { ok: true } },
      { type: 'message', payload: { role: 'assistant', text: 'Wrote a.txt.' } },
    ]);
  });

  it('replays entries and then follows them, on eight streams at most', async () => {
    const id = await box.newSession();
    const openStream = async () =>
      (await box.open('GET', `/sessions/${id}/events?after=0`)).on('error', () => {});
    await box.prompt(id, 'before');
    let frames = '';
    (await openStream()).on('data', (chunk) => {
      frames += chunk;
    });
    await box.prompt(id, 'after');
    await expect.poll(() => frames).toMatch(/Done: before.*Done: after/s);
    expect(frames).toContain('event: ready');
    for (let open = 1; open < 8; open++) expect((await openStream()).statusCode).toBe(200);
    expect((await openStream()).statusCode).toBe(429);
  });

  it('pages past sessions after a restart, and resumes one', async () => {
    const [id, other] = [await box.newSession(), await box.newSession()];
    await box.post(`/sessions/${id}/name`, { name: 'Docs' });
    await box.tole.restart();
    const first = (await box.get('/sessions/index?limit=1')).body;
    const second = (await box.get(`/sessions/index?cursor=${first.nextCursor}`)).body;
    const past = [...first.sessions, ...second.sessions].map((s: Json) => [s.id, [s.name, s.live]]);
    expect(Object.fromEntries(past)).toEqual({ [id]: ['Docs', false], [other]: [null, false] });
    expect((await box.get(`/sessions/${id}/entries`)).status).toBe(404);
    expect((await box.post('/sessions', { resume: id })).body).toMatchObject({
      sessionId: id,
      alreadyLive: false,
    });
    expect((await box.prompt(id, 'hello')).body.stopReason).toBe('end_turn');
    expect((await box.post('/sessions', { resume: 'gone' })).status).toBe(404);
  });

  it('settles a turn that a crash cut short when its session is resumed', async () => {
    const { id } = await box.startWaiting();
    await box.tole.restart();
    expect((await box.post('/sessions', { resume: id })).body.interrupted).toBe(true);
    expect((await box.prompt(id, 'hello')).body.stopReason).toBe('end_turn');
  });

  it('takes a name of up to 120 characters, between turns', async () => {
    const rename = async (id: string, name: string) =>
      (await box.post(`/sessions/${id}/name`, { name })).status;
    const id = await box.newSession();
    expect([await rename(id, 'n'.repeat(120)), await rename(id, 'n'.repeat(121))]).toEqual([200, 400]);
    expect(await rename((await box.startWaiting()).id, 'Docs')).toBe(409);
  });

  it('does not even ask to write in plan mode', async () => {
    const { sessionId } = (await box.post('/sessions', { plan_mode: true })).body;
    expect((await box.prompt(sessionId, 'write a.txt hi')).body.problem.kind).toBe('unknown_tool');
    expect(await box.rows()).toEqual([]);
  });

  it('refuses a mission with a stray key, a long goal or too large a budget', async () => {
    for (const wrong of [{ cwd: '.' }, { goal: 'g'.repeat(8001) }, { max_steps: 1e9 }]) {
      expect((await box.post('/missions', { goal: 'tidy', ...wrong })).status).toBe(400);
    }
  });

  it('runs one mission at a time, and cancels it once', async () => {
    const { id } = (await box.post('/missions', { goal: 'wait', max_steps: 5 })).body;
    expect((await box.post('/missions', { goal: 'tidy' })).status).toBe(409);
    expect((await box.post(`/missions/${id}/cancel`)).status).toBe(202);
    expect(await missionEnd(id)).toMatchObject({ status: 'stopped', summary: { budget: { max_steps: 5 } } });
    expect((await box.post(`/missions/${id}/cancel`)).status).toBe(409);
  });

  it("runs a mission's write only if its session is resumed before the allow", async () => {
    async function stoppedMission(goal: string) {
      const { id } = (await box.post('/missions', { goal })).body;
      expect((await missionEnd(id)).status).toBe('stopped');
      return (await box.rows()).find((row) => row.sessionId === id);
    }
    const lost = await box.decide((await stoppedMission('write lost.txt hi')).id, 'allow');
    expect(lost).toMatchObject({ status: 409, body: { status: 'approved', resuming: false } });
    const row = await stoppedMission('write a.txt hi');
    await box.post('/sessions', { resume: row.sessionId });
    expect((await box.decide(row.id, 'allow')).status).toBe(202);
    await expect.poll(() => box.file('a.txt')).toBeDefined();
    expect(box.file('lost.txt')).toBeUndefined();
  });
}
