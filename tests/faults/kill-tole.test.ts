import { describe, expect, test } from 'vitest';
import { runRelay } from '../../server-push-relay/cli/run-relay.ts';
import { afterTest } from '../support/cleanup.ts';
import { startDesk } from '../support/desk.ts';
import { manualClock } from '../support/manual-clock.ts';
import { MINUTE, TOLE_URL } from '../support/rig.ts';
import { createToleMachine } from '../support/tole/machine.ts';
import { listen } from '../support/tole/transport.ts';
import { wiredNetwork } from '../support/wired-network.ts';
import { halfSendTap } from './half-sent-tap.ts';

const DECISION = /^POST .*\/decision$/;

describe.each(['classic', 'current'])('kill -9 with %s tole', (generation) => {
  async function pending() {
    const tole = createToleMachine({ generation });
    const link = { swallowsReplies: false };
    const server = await listen(async (call) => {
      const reply = await tole.handle(call);
      return link.swallowsReplies && call.method === 'POST' ? new Promise(() => {}) : reply;
    }, {});
    afterTest(() => server.close().then(tole.stop));
    tole.ask();
    const desk = await startDesk({ tole: { url: `http://127.0.0.1:${server.port}`, token: tole.token } });
    const [approval] = await desk.pending(1);
    const { relay } = desk;

    /** Runs a relay on the same data for a simulated minute, which is longer than any wait before a second post. */
    async function expectAllowedOnce(posts: number) {
      await relay.kill();
      const clock = manualClock(Date.now());
      const network = wiredNetwork(clock);
      network.hosts.set(TOLE_URL, tole.handle);
      const options = { data: relay.dataDir, host: '127.0.0.1', port: 0, tole: TOLE_URL };
      const world = { ...network, clock, log() {}, inhibitSleep: () => () => {} };
      const later = await runRelay({ ...options, toleToken: tole.token }, world);
      afterTest(later.stop);
      await clock.advance(MINUTE);
      expect(later.relay.inbox.get(approval.id)).toMatchObject({ status: 'approved', answeredBy: 'Pixel' });
      expect(tole.decisions).toEqual(Array(posts).fill({ id: approval.remoteId, decision: 'allow' }));
      expect(tole.resumes).toHaveLength(1);
    }

    return {
      ...{ tole, link, relay, approval, expectAllowedOnce },
      status: async () => (await desk.approvals())[0].status,
      answer: async (decision) => (await desk.answer(decision, approval)).status,
      /** An allow whose reply may never come. */
      tap: () => void desk.answer('allow', approval).catch(() => {}),
    };
  }

  test('before the commit, nothing is allowed and the person can still answer', async () => {
    const { tole, relay, approval, status, answer, expectAllowedOnce } = await pending();
    await halfSendTap(relay, approval);
    await relay.kill();
    await relay.start();
    expect([await status(), tole.decisions]).toEqual(['pending', []]);
    expect(await answer('allow')).toBeLessThan(300);
    await expect.poll(status).toBe('approved');
    await expectAllowedOnce(1);
  });

  test('after the commit and before the post, the answer is kept and sent', async () => {
    const { tole, relay, status, tap, answer, expectAllowedOnce } = await pending();
    const lift = tole.fault(/^GET \/approvals/, 'hang');
    tap();
    await expect.poll(status).toBe('sending');
    await relay.kill();
    expect(tole.decisions).toEqual([]);
    lift();
    await relay.start();
    expect(await answer('deny')).toBe(409);
    await expect.poll(status).toBe('approved');
    await expectAllowedOnce(1);
  });

  test('while the box holds a post that it applies later, nothing is posted again', async () => {
    const { tole, relay, status, tap, answer, expectAllowedOnce } = await pending();
    const release = tole.fault(DECISION, 'hold', { times: 1 });
    tap();
    await expect.poll(() => tole.decisions).toHaveLength(1);
    await relay.kill();
    await relay.start();
    expect([await status(), await answer('deny')]).toEqual(['sending', 409]);
    release();
    await expect.poll(status).toBe('approved');
    await expectAllowedOnce(1);
  });

  test('while the box holds a post that it then drops, the answer is posted again', async () => {
    const { tole, relay, status, tap, expectAllowedOnce } = await pending();
    const drop = tole.fault(DECISION, 'hang', { times: 1 });
    tap();
    await expect.poll(() => tole.decisions).toHaveLength(1);
    await relay.kill();
    drop();
    await relay.start();
    expect(await status()).toBe('sending');
    await expectAllowedOnce(2);
  });

  test('after the box applied it and before its reply, the box is read instead', async () => {
    const { tole, link, relay, status, tap, answer, expectAllowedOnce } = await pending();
    link.swallowsReplies = true;
    tap();
    await expect.poll(() => tole.resumes).toHaveLength(1);
    await relay.kill();
    await relay.start();
    await expect.poll(status).toBe('approved');
    expect([await answer('allow'), await answer('deny')]).toEqual([200, 409]);
    await expectAllowedOnce(1);
  });
});
