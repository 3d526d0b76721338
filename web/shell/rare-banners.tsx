import type { ComponentChildren } from 'preact';
import { signInUrl } from '../../sw/client/sign-in.ts';
import { Paused } from '../quiet/paused.tsx';
import { link } from '../state/cache.ts';
import { applyUpdate, updateReady } from '../state/update.ts';
import { Action, Banner } from './banner.tsx';

const signIn = () => location.assign(signInUrl(location.hash));

/** Those that the first draw can do without. */
export function RareBanners({ age }: { age: ComponentChildren }) {
  return (
    <>
      {link.value.signIn && (
        <Banner
          tone="warn"
          icon="lock"
          title="Sign-in needed"
          action={<Action task={signIn} name="Sign in" />}
        >
          <span role="status">
            Your session at the gateway has ended. Answers are kept until you sign in.
          </span>{' '}
          {age}
        </Banner>
      )}
      <Paused />
      {updateReady.value && (
        <Banner tone="info" icon="refresh" role="status" action={<Action task={applyUpdate} name="Update" />}>
          A new version of Nod is ready.
        </Banner>
      )}
    </>
  );
}
