import { SIGN_IN_PATH } from '#protocol/gateway.ts';
import { appUrl } from './scope.ts';

/** Leads past the cached app to a gateway's login, and then back to `route`. A login would lose a fragment. */
export const signInUrl = (route: string) =>
  new URL(`${SIGN_IN_PATH}?to=${encodeURIComponent(route.replace(/^#\/?/, ''))}`, appUrl).href;
