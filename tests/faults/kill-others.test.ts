import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scriptedCommand } from '../support/acp/rig.ts';
import { startDesk } from '../support/desk.ts';
import { startSimulatedGurtos } from '../support/gurtos/simulator.ts';
import { isRunning } from '../support/is-running.ts';
import { runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';
import { halfSendTap } from './half-sent-tap.ts';

/** `ask` makes one approval wait. */
async function scene(ask) {
  const desk = await startDesk();
  const asked = await ask(desk);
  const [approval] = await desk.pending(1);
  const statuses = async () =>
    (await desk.approvals()).filter(({ tool }) => tool !== 'nod').map(({ status }) => status);
  return {
    ...{ ...asked, relay: desk.relay, api: desk.api, approval },
    statusIs: (status: string) => expect.poll(statuses).toEqual([status]),
    answer: async (decision) => (await desk.answer(decision, approval)).status,
    /** An allow whose reply may never come. */
    tap: () => void desk.answer('allow', approval).catch(() => {}),
    async crash() {
      await desk.relay.kill();
      await desk.relay.start();
    },
  };
}

describe('kill -9 with a script that spends at the desk', () => {
  const spending = () =>
    scene(({ relay }) => {
      const folder = tempDir();
      const script = 'echo ran >> runs; until [ -e done ]; do sleep 0.05; done';
      const words = ['spend', '3', '--task', 'toner', '--data', relay.dataDir, '--', 'sh', '-c', script];
      const caller = runNod(words, { cwd: folder });
      const runs = () => (existsSync(join(folder, 'runs')) ? readFileSync(join(folder, 'runs'), 'utf8') : '');
      const finish = () => writeFileSync(join(folder, 'done'), '');
      async function expectPaidOnce() {
        finish();
        expect([(await caller).code, runs()]).toEqual([0, 'ran\n']);
        const { tasks } = JSON.parse((await relay.nod('task', 'list', '--json')).stdout);
        expect(tasks).toMatchObject([{ spentCents: 300, reservedCents: 0, unsettledCents: 0 }]);
      }
      return { caller: caller.child, runs, finish, expectPaidOnce };
    });

  test('before the commit, nothing runs and the one card can still be answered', async () => {
    const { relay, approval, crash, statusIs, runs, answer, expectPaidOnce } = await spending();
    await halfSendTap(relay, approval);
    await crash();
    await statusIs('pending');
    expect(runs()).toBe('');
    expect(await answer('allow')).toBe(200);
    await expectPaidOnce();
  });

  test('after the commit and before the script has heard, the answer is kept for it', async () => {
    const { caller, crash, statusIs, answer, expectPaidOnce } = await spending();
    caller.kill('SIGSTOP');
    // Or the answer would wait for the script in its open connection.
    await crash();
    expect(await answer('allow')).toBe(200);
    await crash();
    caller.kill('SIGCONT');
    expect(await answer('deny')).toBe(409);
    await expectPaidOnce();
    await statusIs('approved');
  });

  test('while the command runs, it is neither run nor charged again', async () => {
    const { crash, runs, answer, expectPaidOnce } = await spending();
    await answer('allow');
    await expect.poll(runs).toBe('ran\n');
    await crash();
    await expectPaidOnce();
  });

  test('when the command ends while the relay is down, it is charged once the relay is back', async () => {
    const { relay, runs, finish, answer, expectPaidOnce } = await spending();
    await answer('allow');
    await expect.poll(runs).toBe('ran\n');
    await relay.kill();
    finish();
    await relay.start();
    await expectPaidOnce();
  });
});

test('kill -9 keeps each counted allow, and each withdrawal of one', async () => {
  const { relay, api, approvals, pending } = await startDesk();
  async function person(name: string) {
    const paired = await relay.pair({ role: 'approver', name: `${name} phone` });
    await api('PUT', `/api/devices/${paired.device.id}/person`, { person: name });
    return paired.api;
  }
  const [ops, security] = [await person('ops'), await person('security')];
  const flags = ['--approver', 'ops', '--approver', 'security', '--approvals', '2', '--json'];
  const caller = runNod(['ask', 'Deploy?', ...flags, '--data', relay.dataDir]);
  const [{ id, digest }] = await pending(1);
  const post = (who, route: string) =>
    who('POST', `/api/approvals/${id}/${route}`, { decision: 'allow', digest });
  async function countAfterCrash() {
    await relay.kill();
    await relay.start();
    const { status, allowedBy } = (await approvals()).find((approval) => approval.id === id);
    return [status, ...allowedBy.map((allow) => allow.person)];
  }

  await post(security, 'decision');
  await post(security, 'withdrawal');
  await post(ops, 'decision');
  expect(await countAfterCrash()).toEqual(['pending', 'ops']);
  await post(security, 'decision');
  expect(await countAfterCrash()).toEqual(['approved', 'ops', 'security']);
  const { code, stdout } = await caller;
  expect([code, JSON.parse(stdout).allowedBy]).toMatchObject([
    0,
    [{ person: 'ops' }, { person: 'security' }],
  ]);
});

describe('kill -9 with GurtOS', () => {
  const DECISION = /^POST \/api\/approvals\//;

  const asking = () =>
    scene(async ({ relay }) => {
      const gurtos = await startSimulatedGurtos();
      const question = gurtos.ask(gurtos.addTask(), { question: 'Order toner?' });
      expect((await relay.nod('box', 'add', gurtos.link())).code).toBe(0);
      const posts = () => gurtos.requests.filter(({ method, path }) => DECISION.test(`${method} ${path}`));
      return { gurtos, onBox: () => [question.state, posts().length] };
    });

  test('before the commit, nothing is allowed and the person can still answer', async () => {
    const { relay, approval, crash, statusIs, answer, onBox } = await asking();
    await halfSendTap(relay, approval);
    await crash();
    await statusIs('pending');
    expect(onBox()).toEqual(['pending', 0]);
    await answer('deny');
    await statusIs('denied');
    expect(onBox()).toEqual(['denied', 1]);
  });

  test('after the commit and before the post, the answer is kept and sent', async () => {
    const { gurtos, tap, crash, statusIs, answer, onBox } = await asking();
    gurtos.fault(/^GET \/api\/(?!events)/, 'hang');
    tap();
    await statusIs('sending');
    expect(onBox()).toEqual(['pending', 0]);
    await crash();
    expect(await answer('deny')).toBe(409);
    await statusIs('approved');
    expect(onBox()).toEqual(['approved', 1]);
  });

  test('while the box holds a post that it then drops, the answer is posted again', async () => {
    const { gurtos, tap, crash, statusIs, onBox } = await asking();
    gurtos.fault(DECISION, 'hang');
    tap();
    await expect.poll(onBox).toEqual(['pending', 1]);
    await crash();
    // The relay first waits out the 15 seconds in which that post could still arrive.
    await expect.poll(onBox, { timeout: 35_000 }).toEqual(['approved', 2]);
    await statusIs('approved');
    expect(onBox()).toEqual(['approved', 2]);
  });

  test('after the box applied it and before its reply, the box is read instead', async () => {
    const { gurtos, tap, crash, statusIs, answer, onBox } = await asking();
    gurtos.goSilent();
    gurtos.fault(DECISION, 'keep-reply');
    tap();
    await expect.poll(onBox).toEqual(['approved', 1]);
    await statusIs('sending');
    await crash();
    await statusIs('approved');
    expect([await answer('deny'), onBox()]).toEqual([409, ['approved', 1]]);
  });
});

describe('kill -9 with an ACP agent', () => {
  const writing = () =>
    scene(async ({ relay, api }) => {
      const workspace = tempDir();
      const box = ['box', 'add', '--data', relay.dataDir, '--name', 'Mine', '--workspace', workspace];
      await relay.allowing(
        runNod([...box, '--', ...scriptedCommand('tole', join(tempDir(), 'sessions.json'))]),
      );
      const goal = 'note-pid pid then write a.txt yes then wait';
      await api('POST', '/api/boxes/mine/sessions', { requestId: randomUUID(), goal });
      return {
        isWritten: () => existsSync(join(workspace, 'a.txt')),
        pid: () => Number(readFileSync(join(workspace, 'pid'), 'utf8')),
      };
    });

  test('before the commit, nothing is written and a late tap is refused', async () => {
    const { relay, approval, crash, statusIs, answer, isWritten } = await writing();
    await halfSendTap(relay, approval);
    await crash();
    await statusIs('withdrawn');
    expect(await answer('allow')).toBeGreaterThan(400);
    expect(isWritten()).toBe(false);
  });

  test('with the answer unread in its pipe, the agent is ended and nothing is sent again', async () => {
    const { pid, crash, statusIs, answer, isWritten } = await writing();
    process.kill(pid(), 'SIGSTOP');
    await answer('allow');
    await crash();
    await expect.poll(() => isRunning(pid())).toBe(false);
    await statusIs('approved');
    expect(isWritten()).toBe(false);
  });

  test('after the agent has acted, the record stands and its turn is over', async () => {
    const { api, crash, statusIs, answer, isWritten } = await writing();
    await answer('allow');
    await expect.poll(isWritten).toBe(true);
    await crash();
    await statusIs('approved');
    expect(await answer('deny')).toBe(409);
    await expect
      .poll(async () => (await api('GET', '/api/state')).body.sessions[0].state)
      .not.toBe('running');
  });
});
