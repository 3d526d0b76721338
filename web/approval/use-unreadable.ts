import { signal } from '@preact/signals';
import { useLayoutEffect } from 'preact/hooks';
import type { Approval } from '../../server-push-relay/protocol/approval.ts';

export const LOADING = 'Loading the whole text…';

/** What each body on screen says of itself. One that has said nothing has shown nothing. */
const reports = signal<Record<string, string | null>>({});

const versionOf = ({ id, digest }: Approval) => id + digest;

/** Whether showing it takes code or text that the device may not have. */
export const needsReader = ({ format, link, detailTruncated }: Approval) =>
  !!(format || link || detailTruncated);

/** Why Approve must wait, on a card that draws this approval's `Body`. Null once all of it can be read. */
export function useUnreadable(approval: Approval): string | null {
  const why = needsReader(approval) ? reports.value[versionOf(approval)] : null;
  return why === undefined ? LOADING : why;
}

export function useReportUnreadable(approval: Approval, why: string | null) {
  const version = versionOf(approval);
  useLayoutEffect(() => {
    reports.value = { ...reports.peek(), [version]: why };
    return () => {
      const { [version]: _gone, ...rest } = reports.peek();
      reports.value = rest;
    };
  }, [version, why]);
}
