import { describe } from 'vitest';
import { raceScenarios } from '../support/round-trip-scenarios.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

describe.each(['classic', 'current'] as const)('with a simulated %s tole', (generation) => {
  raceScenarios(() => startSimulatedTole({ generation }));
});
