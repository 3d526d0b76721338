import { expect, test } from 'vitest';
import { startRig } from '../support/rig.ts';

test.each([
  [429, 'approved', 1],
  [503, 'approved', 1],
  [500, 'pending', 0],
])('an allow whose session meets a %i as it resumes ends up %s', async (status, ending, resumes) => {
  const rig = await startRig();
  const approval = await rig.asked({ live: false });
  rig.tole.fault(/^POST \/sessions$/, { status }, { times: 1 });
  await rig.decide(approval, 'allow', { ms: 5_000 });
  expect([rig.approval(approval.remoteId).status, rig.tole.resumes.length]).toEqual([ending, resumes]);
});
