import './logo.css';
import { mark } from './mark.ts';

export function Logo({ size }: { size: number }) {
  return (
    <svg class="logo" viewBox="0 0 64 64" width={size} height={size} aria-hidden="true">
      <rect width="64" height="64" rx={mark.cornerRadius} fill={mark.pine} />
      <path d={mark.face} stroke={mark.lime} stroke-width={mark.strokeWidth} />
    </svg>
  );
}
