import { skipLoudly } from '../support/skipped.ts';
import { compareVersions } from '../support/tole/builds.ts';
import { rawClient } from '../support/tole/client.ts';
import { describeToleContract } from '../support/tole/contract.ts';
import { HOW_TO_INSTALL_TOLE, realToleBuilds, startRealTole, type ToleBuild } from '../support/tole/real.ts';

async function isCurrent(build: ToleBuild) {
  const tole = await startRealTole(build);
  const health = await rawClient(tole).get('/health').finally(tole.stop);
  return health.body.protocol !== undefined;
}

const builds = realToleBuilds();
if (builds.length === 0) skipLoudly('the contract suite on real tole', HOW_TO_INSTALL_TOLE);

for (const build of builds) {
  const oldest = compareVersions(build.version, '0.9.0') < 0;
  describeToleContract(`tole ${build.version}`, () => startRealTole(build), {
    current: await isCurrent(build),
    caseSensitiveLogin: oldest,
    checksBodies: !oldest,
    confinesFolders: !oldest,
    steering: !oldest,
    usageReport: !oldest,
  });
}
