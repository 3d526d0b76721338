import { describe } from 'vitest';
import { lockScreenScenarios, raceScenarios } from '../support/round-trip-scenarios.ts';
import { skipLoudly } from '../support/skipped.ts';
import { HOW_TO_INSTALL_TOLE, realToleBuilds, startRealTole } from '../support/tole/real.ts';

const builds = realToleBuilds();
if (builds.length === 0) skipLoudly('the round trip on real tole', HOW_TO_INSTALL_TOLE);

for (const build of builds) {
  describe(`with tole ${build.version}`, () => {
    lockScreenScenarios(() => startRealTole(build));
    raceScenarios(() => startRealTole(build));
  });
}
