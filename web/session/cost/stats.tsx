import { UNKNOWN } from './figures.ts';

type Stat = [name: string, value: string, note?: string];

/** `leading` is for the one or two figures that a glance should find. */
export function Stats({ stats, leading }: { stats: Stat[]; leading?: boolean }) {
  return (
    <dl class={leading ? 'report-leading' : 'report-stats'}>
      {stats.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class={value === UNKNOWN ? 'report-unknown' : undefined}>
            {value} {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}
