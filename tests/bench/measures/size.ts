import { ENTRY_LIMIT_BYTES, entryBytes } from '../../../vite.entry-size.ts';
import { builtApp } from '../../support/relay-process.ts';

export function measure() {
  const bytes = entryBytes(builtApp);
  return [
    {
      measure: 'Entry script and styles, gzip',
      value: `${(bytes / 1000).toFixed(1)} kB`,
      target: `≤ ${ENTRY_LIMIT_BYTES / 1000} kB`,
      holds: bytes <= ENTRY_LIMIT_BYTES,
    },
  ];
}
