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

export function Legend({ names, unknown }: { names: string[]; unknown?: boolean }) {
  return (
    <p class="report-legend" aria-hidden="true">
      {names.map((name, series) => (
        <span key={name} class="swatch" data-series={series}>
          {name}
        </span>
      ))}
      {unknown && (
        <span class="swatch" data-series="unknown">
          Unknown
        </span>
      )}
    </p>
  );
}
