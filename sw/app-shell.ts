import { addPlugins, precacheAndRoute } from 'workbox-precaching';

declare const self: ServiceWorkerGlobalScope;

/** An attribute in index.html, which is the only page that Nod has. */
const SHELL_MARK = 'data-nod-shell';

/** A gateway's login can come with a 200. Failing the install leaves the browser to try again later. */
async function refuseImpostors({ response }: { response: Response }) {
  const isPage = response.headers.get('content-type')?.includes('html');
  const isOurs = isPage ? (await response.clone().text()).includes(SHELL_MARK) : !response.redirected;
  if (response.ok && !isOurs) throw new Error(`Something other than the relay answered ${response.url}.`);
  return response;
}

export function serveAppShell() {
  addPlugins([{ fetchDidSucceed: refuseImpostors }]);
  // Routes live in the fragment, so the shell has one address and needs no fallback that could swallow `api/`.
  precacheAndRoute(self.__WB_MANIFEST, { ignoreURLParametersMatching: [/.*/] });
}
