import type { Mission } from '../../server-push-relay/protocol/session.ts';
import { Prose } from '../text/prose.tsx';
import { MissionReport } from './cost/mission-report.tsx';

export function MissionSummary({ mission, title }: { mission: Mission; title: string | null }) {
  return (
    <>
      {mission.goal !== title && (
        <details class="session-goal">
          <summary class="hint">The whole goal</summary>
          <p>
            <Prose text={mission.goal} />
          </p>
        </details>
      )}
      <MissionReport mission={mission} />
    </>
  );
}
