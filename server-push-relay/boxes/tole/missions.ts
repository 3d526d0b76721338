import * as z from 'zod/mini';
import { clip } from '../../protocol/text.ts';
import type { MissionProgress } from '../controls.ts';
import { figure, orNull } from '../lenient.ts';

export const MissionStatus = z.object({
  status: z.string(),
  running: z.boolean(),
  turns: figure,
  steps: figure,
  tokens: figure,
  wallSeconds: figure,
  summary: orNull(z.object({ tool_calls: orNull(z.record(z.string(), z.number())) })),
});

const outcomes = new Map([
  ['running', 'Running'],
  ['complete', 'Complete'],
  ['stopped', 'Stopped before its goal'],
  ['error', 'Failed'],
]);

function inWords(status: string): string {
  const [family, detail = ''] = clip(status, 60).split(/_(.*)/);
  const spaced = detail.replaceAll('_', ' ');
  if (family === 'exhausted') return `Ran out of its budget of ${spaced}`;
  if (family === 'verify') return `Ended at its verification: ${spaced}`;
  return outcomes.get(status) ?? `Ended as "${clip(status, 60)}"`;
}

export function missionProgress({
  status,
  running,
  summary,
  ...totals
}: z.infer<typeof MissionStatus>): MissionProgress {
  return {
    running,
    outcome: inWords(status),
    report: running ? null : { ...totals, callsByRisk: summary?.tool_calls ?? null },
  };
}
