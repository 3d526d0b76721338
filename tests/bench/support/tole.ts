import { afterTest } from '../../support/cleanup.ts';
import { realToleBuilds, startRealTole } from '../../support/tole/real.ts';
import { startSimulatedTole } from '../../support/tole/simulator.ts';

/** The newest real tole that is installed, or else the simulator. `label` says which. */
export async function startBestTole() {
  const build = realToleBuilds().at(-1);
  const tole = await (build ? startRealTole(build) : startSimulatedTole());
  afterTest(() => tole.stop());
  return Object.assign(tole, { label: build ? `real tole ${build.version}` : 'simulated tole' });
}

/** A simulated tole that notes the moment each decision's request has been read. */
export async function startTimedTole() {
  const tole = await startSimulatedTole();
  afterTest(() => tole.stop());
  const decidedAt = new Map<string, number>();
  const { decisions } = tole;
  decisions.push = (decision) => {
    decidedAt.set(decision.id, performance.now());
    return Array.prototype.push.call(decisions, decision);
  };
  return Object.assign(tole, { decidedAt });
}
