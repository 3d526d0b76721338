import type { Mission } from '#protocol/session.ts';
import { Prose } from '../text/prose.tsx';
import { Notice } from '../ui/notice.tsx';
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
      {mission.error && (
        <Notice tone="bad" icon="alert">
          <Prose text={mission.error} />
        </Notice>
      )}
      <MissionReport mission={mission} />
    </>
  );
}
