import { describe } from 'vitest';
import { type Tole, useTole } from './client.ts';
import { approvalsContract } from './contract/approvals.ts';
import { newerRoutesContract } from './contract/newer-routes.ts';
import { sessionsContract } from './contract/sessions.ts';
import { steeringContract } from './contract/steering.ts';
import { transportContract } from './contract/transport.ts';

/** Where releases differ. */
export type Traits = {
  current: boolean;
  /** Sees the `Authorization` header only when it is spelled so. */
  caseSensitiveLogin: boolean;
  /** Explains a chunked or oversized body; 0.8 ignores the first and hangs up on the second. */
  checksBodies: boolean;
  /** Keeps sessions inside `--workspace`; 0.8 opens one in any folder. */
  confinesFolders: boolean;
  steering: boolean;
  usageReport: boolean;
};

export type Box = ReturnType<typeof useTole>;

/** What Nod relies on in `tole serve`. The simulator is only as good as its agreement with this. */
export function describeToleContract(name: string, start: () => Promise<Tole>, traits: Traits) {
  describe(name, () => {
    const box = useTole(start);
    describe('transport', () => transportContract(box, traits));
    describe('sessions', () => sessionsContract(box, traits));
    describe('steering', () => steeringContract(box, traits));
    describe('approvals', () => approvalsContract(box, traits));
    describe('newer routes', () => newerRoutesContract(box, traits));
  });
}
