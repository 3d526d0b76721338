import type { Risk } from '#protocol/approval.ts';
import { lookUp, plainWord } from '../text/words.ts';
import { Icon } from '../ui/icon.tsx';
import type { Look } from '../ui/look.ts';

const known: Record<Risk, Look & { name: string }> = {
  irreversible: { tone: 'bad', icon: 'alert', name: 'Cannot be undone' },
  runs_program: { tone: 'warn', icon: 'terminal', name: 'Runs a program' },
  runs_later: { tone: 'bad', icon: 'terminal', name: 'May run later, unasked' },
  nod_data: { tone: 'bad', icon: 'alert', name: 'Touches Nod’s own data' },
  outside_workspace: { tone: 'bad', icon: 'box', name: 'Outside the workspace' },
  unknown: { tone: 'warn', icon: 'info', name: 'Effect unknown' },
};

export const describeRisk = (risk: string) =>
  lookUp(known, risk) ?? { ...known.unknown, name: plainWord(risk) };

export function Risks({ risks }: { risks: string[] }) {
  if (!risks.length) return null;
  return (
    <ul class="card-risks" aria-label="Risks">
      {risks.map(describeRisk).map(({ tone, icon, name }) => (
        <li key={name} class="chip" data-tone={tone}>
          <Icon name={icon} size={14} /> {name}
        </li>
      ))}
    </ul>
  );
}
