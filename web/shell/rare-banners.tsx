import { Paused } from '../quiet/paused.tsx';
import { applyUpdate, updateReady } from '../state/update.ts';
import { Action, Banner } from './banner.tsx';
import { LinkState } from './link-state.tsx';

/** Those that the first draw can do without. */
export function RareBanners() {
  return (
    <>
      <LinkState />
      <Paused />
      {updateReady.value && (
        <Banner tone="info" icon="refresh" role="status" action={<Action task={applyUpdate} name="Update" />}>
          A new version of Nod is ready.
        </Banner>
      )}
    </>
  );
}
