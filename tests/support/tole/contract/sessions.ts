import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import type { Box, Traits } from '../contract.ts';
import { useFolder } from '../workspace.ts';

export function sessionsContract(box: Box, traits: Traits) {
  it('opens a session in the workspace and lists it', async () => {
    const { body } = await box.post('/sessions');
    expect(body).toEqual({ sessionId: expect.any(String), workspace: box.tole.workspace });
    expect((await box.get('/sessions')).body).toEqual({ sessions: [{ id: body.sessionId, busy: false }] });
  });

  it('opens one in a folder inside the workspace, but not in a missing one', async () => {
    const inside = join(box.tole.workspace, 'app');
    mkdirSync(inside);
    expect((await box.post('/sessions', { cwd: inside })).body.workspace).toBe(inside);
    expect((await box.post('/sessions', { cwd: join(inside, 'missing') })).status).toBe(
      traits.confinesFolders ? 403 : 500,
    );
  });

  it(`${traits.confinesFolders ? 'refuses' : 'accepts'} a folder outside the workspace`, async () => {
    const outside = useFolder();
    onTestFinished(outside.remove);
    const { status } = await box.post('/sessions', { cwd: outside.path });
    expect(status).toBe(traits.confinesFolders ? 403 : 200);
  });

  it('needs a JSON body even when there is nothing to say', async () => {
    expect((await box.post('/sessions', '')).status).toBe(400);
  });

  it('answers a prompt, and a follow-up', async () => {
    const id = await box.newSession();
    for (const text of ['hello', 'again']) {
      const body = { stopReason: 'end_turn', text: `Done: ${text}` };
      expect(await box.prompt(id, text)).toEqual({ status: 200, body });
    }
  });

  it('refuses a prompt with no text or for an unknown session', async () => {
    expect((await box.post(`/sessions/${await box.newSession()}/prompt`)).status).toBe(400);
    expect(await box.prompt('gone', 'hello')).toEqual({
      status: traits.current ? 404 : 500,
      body: { error: expect.stringContaining('unknown session') },
    });
  });

  it('reports a provider failure as a refusal, and takes the next prompt', async () => {
    const id = await box.newSession();
    const problem = expect.objectContaining({ kind: 'provider', retryable: true });
    expect((await box.prompt(id, 'fail')).body).toEqual({
      stopReason: 'refusal',
      ...(traits.current && { problem }),
    });
    expect((await box.prompt(id, 'hello')).body.stopReason).toBe('end_turn');
  });

  it('is busy, with no figures and no second prompt, for the whole turn', async () => {
    const { id, turn } = await box.startWaiting();
    const status = await box.status(id);
    expect(status).toMatchObject({ id, busy: true, entries: null });
    expect(status.usage_report).toBe(traits.usageReport ? null : undefined);
    expect((await box.get('/sessions')).body.sessions).toEqual([{ id, busy: true }]);
    expect((await box.prompt(id, 'hello')).status).toBe(409);
    box.tole.release();
    expect((await turn).body).toEqual({ stopReason: 'end_turn', text: 'Done: wait' });
    expect(await box.status(id)).toMatchObject({ busy: false, entries: 2 });
  });

  it('cancels one turn and leaves another running', async () => {
    const id = await box.newSession();
    const other = await box.startWaiting('wait for me');
    const { turn } = await box.startWaiting('wait', id);
    expect((await box.post(`/sessions/${id}/cancel`)).body).toEqual({ cancelled: true, sessionId: id });
    expect((await turn).body).toEqual({ stopReason: 'cancelled' });
    expect((await box.status(other.id)).busy).toBe(true);
    expect((await box.prompt(id, 'hello')).body.stopReason).toBe('end_turn');
  });

  it('says "cancelled" for an idle session too, and 404 for an unknown one', async () => {
    const id = await box.newSession();
    expect((await box.post(`/sessions/${id}/cancel`)).body.cancelled).toBe(true);
    expect((await box.prompt(id, 'hello')).body.stopReason).toBe('end_turn');
    expect((await box.post('/sessions/gone/cancel')).status).toBe(404);
  });

  if (!traits.usageReport) return;

  it('reports usage before any turn', async () => {
    expect((await box.status(await box.newSession())).usage_report).toEqual({
      steps: 0,
      prompt_tokens: 0,
      completion_tokens: 0,
      reasoning_tokens: null,
      cached_tokens: null,
      cache_hit_rate: null,
      wire: null,
      turns: [],
    });
  });

  it('adds up usage by session and by turn', async () => {
    const id = await box.newSession();
    await box.prompt(id, 'one');
    await box.prompt(id, 'two');
    const { wire, turns, ...totals } = (await box.status(id)).usage_report;
    expect(totals).toEqual({
      steps: 2,
      prompt_tokens: 2000,
      completion_tokens: 100,
      reasoning_tokens: null,
      cached_tokens: 1200,
      cache_hit_rate: 0.6,
    });
    const known = { steps: 1, input_tokens: 1000, output_tokens: 50, cache_read_tokens: 600 };
    const unknown = { cache_write_tokens: null, reasoning_tokens: null, cost_usd: null };
    expect(turns).toEqual(
      [1, 2].map((turn) => ({ turn, user_entry: expect.any(String), ...known, ...unknown })),
    );
    expect(wire.last.prefix_chars).toBe(wire.last.system_chars + wire.last.tools_chars);
    expect(wire.last.messages).toBe(wire.first.messages + 2);
    expect(wire.history_growth_per_step).toBe(wire.last.history_chars - wire.first.history_chars);
  });
}
