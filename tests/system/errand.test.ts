import { describe, expect, test } from 'vitest';
import { NodError } from '#protocol/errors.ts';
import { Errand } from '../../server-push-relay/system/errand.ts';
import { NoReply, NotSetUp } from '../../server-push-relay/system/relay-link.ts';
import { sleepOn } from '../../server-push-relay/system/sleepers.ts';
import { manualClock } from '../support/manual-clock.ts';

const HOUR = 3_600_000;
const CAUSES = { refuses: 'Refused.', hangs: 'No reply.' };

function startScene(terms = {}) {
  const clock = manualClock();
  const links = {
    works: async () => 'reply',
    refuses: () => Promise.reject(new NodError('unavailable', CAUSES.refuses)),
    hangs: ({ timeoutMs, signal }) =>
      sleepOn(clock, timeoutMs, signal).then(() => Promise.reject(new NoReply(CAUSES.hangs))),
    isFull: () => Promise.reject(new NodError('limit', 'Too many.')),
    isNotSetUp: () => Promise.reject(new NotSetUp('Not set up.')),
  };
  const errand = new Errand({ clock, ...terms });
  const scene = {
    clock,
    link: 'works',
    /** The reply, or the message of the error. */
    outcome: undefined,
    async step(link: string, send = (options) => links[scene.link](options)) {
      Object.assign(scene, { link, outcome: undefined });
      void errand
        .step(send)
        .catch(({ message }) => message)
        .then((outcome) => Object.assign(scene, { outcome }));
      await clock.advance();
    },
    async after(ms: number) {
      await clock.advance(ms);
      return scene.outcome;
    },
    async expectWaitedOut() {
      expect(await scene.after(60_000)).toBeUndefined();
      scene.link = 'works';
      expect(await scene.after(11_000)).toBe('reply');
    },
  };
  return scene;
}

describe.each(Object.entries(CAUSES))('through a link that %s', (link, cause) => {
  test('a request that has not reached the relay gives up after ten seconds, and says why', async () => {
    const { step, after } = startScene();
    await step(link);
    expect([await after(9_500), await after(500)]).toEqual([undefined, cause]);
  });

  test('a request that the relay has taken is waited for', async () => {
    const { step, expectWaitedOut } = startScene();
    await step('works');
    await step(link);
    await expectWaitedOut();
  });

  test('one that holds nobody up is waited for from the start', async () => {
    const { step, expectWaitedOut } = startScene({ waitsFrom: 'start' });
    await step(link);
    await expectWaitedOut();
  });

  test('one that hides the terminal’s prompt gives way, even once taken', async () => {
    const { step, after } = startScene({ waitsFrom: 'never' });
    await step('works');
    await step(link);
    expect(await after(10_000)).toBe(cause);
  });

  test('a sleep uses up none of the time', async () => {
    const { clock, step, after } = startScene();
    await step(link);
    await after(9_000);
    clock.skip(HOUR);
    expect(await after(9_000)).toBeUndefined();
    expect(await after(1_000)).toBe(cause);
  });

  test('its caller can stop it', async () => {
    const stopping = new AbortController();
    const { step, after } = startScene({ waitsFrom: 'start', stop: stopping.signal });
    await step(link);
    await after(30_000);
    stopping.abort();
    expect(await after(0)).toBe(cause);
  });
});

test('a caller with its own timeout waits for a relay that may be asleep, and not for one that is off', async () => {
  const [asleep, off] = [startScene({ waitsFrom: 'sent' }), startScene({ waitsFrom: 'sent' })];
  await asleep.step('hangs');
  await asleep.expectWaitedOut();
  await off.step('refuses');
  expect(await off.after(10_000)).toBe(CAUSES.refuses);
});

test('where no relay is set up it ends at once, unless its process stays', async () => {
  const hook = startScene({ waitsFrom: 'start' });
  await hook.step('isNotSetUp');
  expect(hook.outcome).toBe('Not set up.');
  const bridge = startScene({ waitsFrom: 'start', awaitsSetUp: true });
  await bridge.step('isNotSetUp');
  await bridge.expectWaitedOut();
});

test('a relay with no room is tried again, but not for ever', async () => {
  const { step, after } = startScene({ waitsFrom: 'start' });
  await step('isFull');
  expect([await after(9_500), await after(500)]).toEqual([undefined, 'Too many.']);
});

test('a reply that lay unread through a sleep is asked for again', async () => {
  const { clock, step, after } = startScene();
  const replies = ['stale', 'fresh'];
  await step('works', async () => {
    if (replies.length === 2) clock.skip(HOUR);
    return replies.shift();
  });
  expect(await after(1_000)).toBe('fresh');
});
