import { computed } from '@preact/signals';
import type { BoxInfo } from '#protocol/box.ts';
import { boxes, link } from '../state/cache.ts';
import { now } from '../state/clock.ts';
import { retry } from '../state/start.ts';
import { label, lookUp, plainWord } from '../text/words.ts';
import { Ago } from '../ui/ago.tsx';
import { Action, Banner } from './banner.tsx';
import { lazyPart } from './lazy.tsx';

const RareBanners = lazyPart(async () => (await import('./rare-banners.tsx')).RareBanners);

/** Younger data needs no warning in the moment that connecting takes. */
const FRESH_MS = 60_000;

/** Those whose news may be missing. A paused box still reports. */
export const troubledBoxes = computed(() =>
  boxes.value.filter(({ status }) => status !== 'online' && status !== 'paused'),
);

export const connectingOnOldData = computed(() => {
  const { status, syncedAt } = link.value;
  return status === 'connecting' && !!syncedAt && now.value - syncedAt > FRESH_MS;
});

const troubles = { unreachable: 'cannot be reached', unauthorized: 'has a sign-in problem' };

/** Every reason why the screen below may not be the whole truth. */
export function Health() {
  const { status, syncedAt, problem, signIn } = link.value;
  const age = !!syncedAt && (
    <>
      Last updated <Ago time={syncedAt} />.
    </>
  );
  return (
    <>
      {status === 'offline' && (!signIn || RareBanners.state.value === 'failed') && (
        <Banner tone="warn" icon="offline" title="Offline" action={<Action task={retry} name="Retry" />}>
          <span role="status">{label(problem ?? 'The relay cannot be reached.', 300)}</span> {age}
        </Banner>
      )}
      {connectingOnOldData.value && (
        <Banner tone="neutral" icon="refresh">
          Connecting… {age}
        </Banner>
      )}
      {boxes.value.map((box) => box.status !== 'online' && <BoxTrouble key={box.id} box={box} />)}
      <RareBanners age={age} />
    </>
  );
}

function BoxTrouble({ box }: { box: BoxInfo }) {
  const trouble = lookUp(troubles, box.status) ?? `is ${plainWord(box.status)}`;
  const title = `${label(box.name)} ${trouble}`;
  const problem = box.problem && label(box.problem, 400);
  if (box.status === 'paused')
    return (
      <Banner tone="warn" icon="hourglass" title={title}>
        {problem}
      </Banner>
    );
  return (
    <Banner tone="bad" icon="alert" title={title}>
      {problem} This began <Ago time={box.since} />.
    </Banner>
  );
}
