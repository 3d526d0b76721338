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
