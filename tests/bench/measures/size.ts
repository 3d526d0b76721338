import { join, resolve } from 'node:path';
import { ENTRY_LIMIT_BYTES, entryBytes } from '../../../vite.entry-size.ts';
import { projectRoot } from '../../support/relay-process.ts';

export function measure() {
  const bytes = entryBytes(join(resolve(projectRoot, process.env.NOD_TEST_DIST || 'dist'), 'app'));
  return [
    {
      measure: 'Entry script and styles, gzip',
      value: `${(bytes / 1000).toFixed(1)} kB`,
      target: `≤ ${ENTRY_LIMIT_BYTES / 1000} kB`,
      holds: bytes <= ENTRY_LIMIT_BYTES,
    },
  ];
}
