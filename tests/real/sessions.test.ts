import { describe } from 'vitest';
import { sessionScenarios } from '../support/session-scenarios.ts';
import { skipLoudly } from '../support/skipped.ts';
import { compareVersions } from '../support/tole/builds.ts';
import { HOW_TO_INSTALL_TOLE, realToleBuilds, startRealTole } from '../support/tole/real.ts';

const builds = realToleBuilds();
if (builds.length === 0) skipLoudly('sessions on real tole', HOW_TO_INSTALL_TOLE);

for (const build of builds) {
  const oldest = compareVersions(build.version, '0.9.0') < 0;
  describe(`with tole ${build.version}`, () => {
    sessionScenarios(() => startRealTole(build), { steers: !oldest, reportsUsage: !oldest });
  });
}
