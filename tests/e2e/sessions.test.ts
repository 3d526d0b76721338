import { describe } from 'vitest';
import { sessionScenarios } from '../support/session-scenarios.ts';
import { startSimulatedTole } from '../support/tole/simulator.ts';

describe.each(['classic', 'current'] as const)('with a simulated %s tole', (generation) => {
  sessionScenarios(() => startSimulatedTole({ generation }));
});
