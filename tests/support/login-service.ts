import { loopbackServer } from './loopback-server.ts';

const page = (body: string) => `<!doctype html><title>Login</title>${body}`;

/**
 * What Caddy's `forward_auth` asks, in the manner of Cloudflare Access and oauth2-proxy. With no session it redirects to
 * a form on another origin, or with `refusal` answers that status with the form. The form loses any fragment.
 */
export async function startLoginService(refusal?: number) {
  let session = 1;
  const service = await loopbackServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, service.url);
    const html = (status, body) =>
      response.writeHead(status, { 'content-type': 'text/html' }).end(page(body));
    const back = searchParams.get('back');
    if (pathname === '/login' && request.method === 'GET')
      return html(200, `<form method="post" action="${request.url}"><button>Log in</button></form>`);
    if (pathname === '/login')
      return response
        .writeHead(303, { location: `${new URL(back).origin}/callback?back=${encodeURIComponent(back)}` })
        .end();

    const asked = new URL(
      request.headers['x-forwarded-uri'],
      `https://${request.headers['x-forwarded-host']}`,
    );
    if (asked.pathname === '/callback') {
      const cookie = `session=${session}; Path=/; Secure; HttpOnly; SameSite=Lax`;
      return response
        .writeHead(302, { location: asked.searchParams.get('back'), 'set-cookie': cookie })
        .end();
    }
    if (request.headers.cookie === `session=${session}`) return response.end();
    const login = `${service.url}/login?back=${encodeURIComponent(asked.href)}`;
    if (refusal) return html(refusal, `<form method="post" action="${login}"><button>Log in</button></form>`);
    response.writeHead(302, { location: login }).end();
  });
  return { address: `127.0.0.1:${service.port}`, endSessions: () => void session++ };
}
