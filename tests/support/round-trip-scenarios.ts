import { expect, test } from 'vitest';
import { DECISION_POST, type StartTole, startAgent } from './agent.ts';
import { openPhone, type Phone, type PhoneOptions } from './phone.ts';
import { type PushService, startPushService } from './push-service.ts';
import { startRecordingProxy } from './recording-proxy.ts';
import { startRelay } from './relay-process.ts';

async function startStack(startTole: StartTole) {
  const agent = await startAgent(startTole);
  const pushService = await startPushService();
  const relay = await startRelay({ tole: agent.tole, pushOrigins: [pushService.origin] });
  return { agent, pushService, relay };
}

/** Subscribes the phone and closes the app. Returns a function that shows the relay's next push on it. */
async function putInPocket(phone: Phone, pushService: PushService) {
  const subscriber = await phone.subscribe(pushService);
  await phone.closePages();
  return async function buzz(text: string) {
    const push = await subscriber.next();
    await phone.stopWorkers();
    await phone.deliver(push);
    const notification = await phone.notification(text);
    await phone.stopWorkers();
    return notification;
  };
}

type Request = Awaited<ReturnType<Awaited<ReturnType<typeof startAgent>>['asksToWrite']>>;

async function expectOutcome(request: Request, status: string) {
  await expect.poll(request.status).toBe(status);
  // A turn that was wrongly resumed must have had its chance to write.
  await expect.poll(request.isBusy).toBe(false);
  await expect.poll(request.written).toBe(status === 'approved' ? 'hello' : null);
}

export function lockScreenScenarios(startTole: StartTole) {
  test.each([
    { button: 'Approve', status: 'approved', outcome: 'Approved', effect: 'writes the file' },
    { button: 'Deny', status: 'denied', outcome: 'Denied', effect: 'leaves the file unwritten' },
  ])('$button on the notification, with the app closed, $effect', async ({ button, status, outcome }) => {
    const { agent, pushService, relay } = await startStack(startTole);
    const phone = await openPhone(relay, { name: 'Pixel', ownBrowser: true });
    const buzz = await putInPocket(phone, pushService);

    const request = await agent.asksToWrite('a.txt', 'hello');
    const notification = await buzz('a.txt');
    expect([...notification.buttons].sort()).toEqual(['Approve', 'Deny']);
    expect(request.written()).toBeNull();
    await phone.press(notification, button);

    await expectOutcome(request, status);
    expect((await phone.notification(outcome)).buttons).toEqual([]);
    await expect
      .poll(async () => (await phone.api('GET', '/api/state')).body.approvals)
      .toMatchObject([{ status, answeredBy: expect.stringContaining('Pixel'), answeredVia: 'notification' }]);
    expect(agent.decisionPosts()).toHaveLength(1);
    expect(phone.pages()).toEqual([]);
  });
}

/** Two phones whose decisions are held on the way, so that neither hears of the other's before it answers. */
async function startRace(startTole: StartTole, options: PhoneOptions = {}) {
  const stack = await startStack(startTole);
  const network = await startRecordingProxy(stack.relay.url);
  const release = network.hold(DECISION_POST);
  const approver = await openPhone(stack.relay, { name: 'Ada', url: network.url, ...options });
  const denier = await openPhone(stack.relay, { name: 'Grace', url: network.url, ...options });

  async function finish() {
    await expect.poll(() => network.seen(DECISION_POST)).toHaveLength(2);
    release();
    const approval = async () => (await approver.api('GET', '/api/state')).body.approvals[0];
    await expect.poll(async () => (await approval()).status).toMatch(/approved|denied/);
    const { status } = await approval();
    return status === 'approved'
      ? { status, loser: denier, news: /Approved by Ada/i }
      : { status, loser: approver, news: /Denied by Grace/i };
  }

  return { ...stack, approver, denier, finish };
}

export function raceScenarios(startTole: StartTole) {
  test('opposite taps in two apps reach tole once, and the loser sees who won', async () => {
    const { agent, approver, denier, finish } = await startRace(startTole);
    const request = await agent.asksToWrite('a.txt', 'hello');

    await approver.tap('a.txt', 'Approve');
    await denier.tap('a.txt', 'Deny');
    const { status, loser, news } = await finish();

    await loser.card('a.txt').filter({ hasText: news }).waitFor();
    await expectOutcome(request, status);
    expect(agent.decisionPosts()).toHaveLength(1);
  });

  test('opposite presses on two lock screens reach tole once, and the loser sees who won', async () => {
    const { agent, pushService, approver, denier, finish } = await startRace(startTole, { ownBrowser: true });
    const buzzApprover = await putInPocket(approver, pushService);
    const buzzDenier = await putInPocket(denier, pushService);
    const request = await agent.asksToWrite('a.txt', 'hello');

    await denier.press(await buzzDenier('a.txt'), 'Deny');
    await approver.press(await buzzApprover('a.txt'), 'Approve');
    const { status, loser, news } = await finish();

    expect((await loser.notification(news)).buttons).toEqual([]);
    await expectOutcome(request, status);
    expect(agent.decisionPosts()).toHaveLength(1);
  });
}
