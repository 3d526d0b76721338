import type { Figure } from './figures.ts';

/** Parts laid end to end on a track that stands for `full`. The figures must also be given as text. */
export function Bar({ parts, full }: { parts: Figure[]; full: number }) {
  let end = 0;
  const spans = parts.map((part, series) => {
    const start = end;
    end = Math.min(100, start + (full > 0 ? (100 * Math.max(0, part ?? 0)) / full : 0));
    return { series, start, width: end - start };
  });
  return (
    <svg class="report-bar" viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
      {spans.map(({ series, start, width }) => (
        <rect key={series} data-series={series} x={start} width={width} height="1" />
      ))}
    </svg>
  );
}

export function Legend({ names, unknown }: { names: string[]; unknown?: boolean }) {
  return (
    <p class="report-legend" aria-hidden="true">
      {names.map((name, series) => (
        <span key={name} data-series={series}>
          {name}
        </span>
      ))}
      {unknown && <span data-series="unknown">Unknown</span>}
    </p>
  );
}
