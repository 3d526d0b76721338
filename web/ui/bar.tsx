import './bar.css';

interface Props {
  /** Null is unknown, and takes no room. */
  parts: (number | null)[];
  full: number;
  /** Marked with a line, where it is short of `full`. */
  limit?: number;
}

/** Parts laid end to end on a track that stands for `full`. The figures must also be given as text. */
export function Bar({ parts, full, limit = full }: Props) {
  let end = 0;
  const spans = parts.map((part, series) => {
    const start = end;
    end = Math.min(100, start + (full > 0 ? (100 * Math.max(0, part ?? 0)) / full : 0));
    return { series, start, width: end - start };
  });
  const mark = (100 * limit) / full;
  return (
    <svg class="bar" viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
      {spans.map(({ series, start, width }) => (
        <rect key={series} data-series={series} x={start} width={width} height="1" />
      ))}
      {limit < full && <path d={`M${mark} -.5v2`} />}
    </svg>
  );
}
