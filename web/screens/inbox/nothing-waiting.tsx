import { troubledBoxes } from '../../shell/health.tsx';
import { lazyPart } from '../../shell/lazy.tsx';
import { link } from '../../state/cache.ts';
import { Empty } from '../../ui/empty.tsx';

const NextSteps = lazyPart(async () => (await import('./next-steps.tsx')).NextSteps);

/** An empty inbox is good news only when the relay and every box have been heard from. */
export function NothingWaiting() {
  if (link.value.status === 'connecting') {
    return (
      <Empty look={{ tone: 'neutral', icon: 'refresh' }} title="Checking…">
        <p>Asking the relay what is waiting.</p>
      </Empty>
    );
  }
  if (link.value.status === 'offline') {
    return (
      <Empty look={{ tone: 'warn', icon: 'offline' }} title="No way to tell yet">
        <p>An agent may be waiting. Fix the problem above to find out. Nod keeps trying.</p>
      </Empty>
    );
  }
  return troubledBoxes.value.length ? (
    <Empty look={{ tone: 'warn', icon: 'box' }} title="Part of the picture is missing">
      <p>An agent may be waiting on a box that the relay cannot read. Fix the problem above to find out.</p>
      <NextSteps />
    </Empty>
  ) : (
    <Empty title="All clear">
      <p>
        When an agent needs a yes or no, it lands here. Any script can ask too, with <code>nod ask</code>.
      </p>
      <NextSteps />
    </Empty>
  );
}
