import type { RequestListener } from 'node:http';

/** Serves under the public URL's path as well as at the root, so a proxy may strip that path or pass it on. */
export function underBasePath(publicUrl: string, handler: RequestListener): RequestListener {
  const base = new URL(publicUrl).pathname.slice(0, -1);
  if (!base) return handler;
  return (request, response) => {
    // Without its slash, the app's relative URLs would resolve one level too high.
    if (request.url === base) return void response.writeHead(308, { Location: `${base}/` }).end();
    if (request.url?.startsWith(`${base}/`)) request.url = request.url.slice(base.length);
    handler(request, response);
  };
}
