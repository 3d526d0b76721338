import { expect, it } from 'vitest';
import type { Box, Traits } from '../contract.ts';

export function approvalsContract(box: Box, { current }: Traits) {
  async function allowAndFinish(row: { id: string; sessionId: string }) {
    const answer = await box.decide(row.id, 'allow');
    await expect.poll(() => box.file('a.txt')).toBe('hi');
    await box.idle(row.sessionId);
    return answer;
  }

  it('stops for a write, queues a row and goes idle', async () => {
    const sessionId = await box.newSession();
    const { body } = await box.prompt(sessionId, 'write a.txt hi');
    const summary = { kind: 'create_file', effect: 'adds', target: 'a.txt', preview: ['+ hi'] };
    const row = {
      id: expect.stringMatching(/^apr-[0-9a-f]+-[0-9a-f]+$/),
      sessionId,
      tool: 'write_file',
      description: 'write file a.txt',
      status: 'pending',
      createdAtMs: expect.closeTo(Date.now(), -5),
      expiresInSeconds: 900,
      ...(current && { summary: expect.objectContaining(summary) }),
    };
    expect(await box.rows()).toEqual([row]);
    expect(body).toMatchObject(
      current ? { stopReason: 'approval_required', approval: row } : { stopReason: 'refusal' },
    );
    expect((await box.status(sessionId)).busy).toBe(false);
    expect(box.file('a.txt')).toBeUndefined();
  });

  it('describes a program by its command line', async () => {
    expect(await box.ask('run echo hi')).toMatchObject({ tool: 'run_command', description: 'run: echo hi' });
  });

  it('filters the list by session', async () => {
    const [, second] = [await box.ask(), await box.ask()];
    expect((await box.get(`/approvals?session=${second.sessionId}`)).body.approvals).toEqual([second]);
  });

  it('writes the file after an allow, and keeps the row', async () => {
    const row = await box.ask();
    const body = { id: row.id, status: 'approved', resuming: true };
    expect(await allowAndFinish(row)).toEqual({ status: 202, body });
    expect(await box.rows()).toEqual([{ ...row, status: 'approved' }]);
  });

  it('asks again for the same write in a later turn', async () => {
    const row = await box.ask();
    await allowAndFinish(row);
    await box.prompt(row.sessionId, 'write a.txt hi');
    expect(await box.statuses()).toEqual(['approved', 'pending']);
  });

  it('writes nothing after a deny, and answers a repeat alike', async () => {
    const { id } = await box.ask();
    expect(await box.decide(id, 'deny')).toEqual({ status: 200, body: { id, status: 'denied' } });
    const body = { id, status: 'denied', ...(current && { resuming: false }) };
    expect(await box.decide(id, 'deny')).toEqual({ status: 200, body });
    expect(await box.statuses()).toEqual(['denied']);
    expect(box.file('a.txt')).toBeUndefined();
  });

  it(`${current ? 'does not resume' : 'resumes again'} on a second allow`, async () => {
    const row = await box.ask();
    await allowAndFinish(row);
    const body = { id: row.id, status: 'approved', resuming: !current };
    expect(await box.decide(row.id, 'allow')).toEqual({ status: current ? 200 : 202, body });
  });

  it('keeps an allow when a deny follows', async () => {
    const row = await box.ask();
    await allowAndFinish(row);
    const late = await box.decide(row.id, 'deny');
    expect(late).toMatchObject({ status: current ? 409 : 200, body: { id: row.id, status: 'approved' } });
  });

  it(`keeps a deny when an allow follows${current ? '' : ', but resumes, and so asks anew'}`, async () => {
    const { id } = await box.ask();
    await box.decide(id, 'deny');
    const late = await box.decide(id, 'allow');
    expect(late).toMatchObject({ status: current ? 409 : 202, body: { id, status: 'denied' } });
    await expect.poll(box.statuses).toEqual(current ? ['denied'] : ['denied', 'pending']);
    expect(box.file('a.txt')).toBeUndefined();
  });

  it(`${current ? 'takes a' : 'refuses every'} prompt after a deny`, async () => {
    const { id, sessionId } = await box.ask();
    await box.decide(id, 'deny');
    await box.post(`/sessions/${sessionId}/cancel`);
    expect(await box.prompt(sessionId, 'something else')).toEqual(
      current
        ? { status: 200, body: { stopReason: 'end_turn', text: 'Done: something else' } }
        : { status: 500, body: { error: expect.stringContaining('requires pc Idle or Final') } },
    );
  });

  it(`${current ? 'takes a' : 'refuses every'} prompt while a row is pending`, async () => {
    const { sessionId } = await box.ask();
    expect((await box.prompt(sessionId, 'something else')).status).toBe(current ? 200 : 500);
    expect(await box.statuses()).toEqual(['pending']);
  });

  it('holds the reply to a decision while its session runs a turn', async () => {
    const row = await box.ask();
    // Classic can start no turn beside a pending row, so there the decision is a repeat.
    if (!current) await allowAndFinish(row);
    const turn = box.prompt(row.sessionId, 'wait');
    await expect.poll(() => box.tole.waiting()).toBe(1);
    let answered = false;
    const decision = box.decide(row.id, 'deny').finally(() => {
      answered = true;
    });
    await expect.poll(box.statuses).toEqual([current ? 'denied' : 'approved']);
    expect((await box.status(row.sessionId)).busy).toBe(true);
    expect(answered).toBe(false);
    box.tole.release();
    await turn;
    expect((await decision).status).toBe(200);
  });

  it('refuses an unknown id or verdict', async () => {
    const { id } = await box.ask();
    expect((await box.decide('apr-0-0', 'allow')).status).toBe(404);
    expect((await box.post(`/approvals/${id}/decision`, { decision: 'maybe' })).status).toBe(400);
    expect(await box.statuses()).toEqual(['pending']);
  });
}
