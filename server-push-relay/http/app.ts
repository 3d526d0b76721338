import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type Context, Hono } from 'hono';
import { cors } from 'hono/cors';
import { messageOf, NodError } from '#protocol/errors.ts';
import { SIGN_IN_PATH } from '#protocol/gateway.ts';
import { limits } from '#protocol/limits.ts';
import { BUTTON_PATH } from '../push/ntfy/channel.ts';
import type { Relay } from '../relay.ts';
import { storageError } from '../store/errors.ts';
import { appFiles } from './app-files.ts';
import { Gatekeeper, holderOf, tokenIn, unauthorized } from './gatekeeper.ts';
import { Holds, keepTalking } from './holds.ts';
import { jsonReply } from './json-reply.ts';
import { parse, readJson } from './parse.ts';
import type { Route } from './route.ts';
import { allRoutes } from './routes/index.ts';

type Env = { Bindings: HttpBindings };

export interface AppOptions {
  /** The built app. Without it, only the API is served. */
  appDir?: string;
  terminalToken: string;
  /** Whether to take a caller's address from X-Forwarded-For. It is used for rate limits and nothing else. */
  isProxied?(request: IncomingMessage): boolean;
}

const SECURITY_HEADERS = Object.entries({
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'no-referrer',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cache-Control': 'no-store',
});

export function createApp(relay: Relay, { appDir, terminalToken, isProxied }: AppOptions) {
  const gatekeeper = new Gatekeeper(relay, terminalToken);
  const holds = new Holds();
  const largeRequests = new Holds();
  relay.devices.on('revoked', (id) => holds.end(id));
  relay.agents.on('revoked', ({ id }) => holds.end(id));

  const serve = (route: Route) => async (c: Context<Env>) => {
    const { incoming, outgoing } = c.env;
    const token = tokenIn(incoming.headers);
    // Only the last entry is the proxy's own word: a client can send any that come before.
    const forwarded = isProxied?.(incoming)
      ? c.req.header('x-forwarded-for')?.split(',').at(-1)?.trim()
      : undefined;
    const address = forwarded || (incoming.socket.remoteAddress ?? '');
    const caller = gatekeeper.admit(route.access, token, address);
    const holder = holderOf(caller);
    // A token can be revoked while its body trickles in, or while its request is held.
    const checkStillPaired = () => {
      if (holder && !gatekeeper.identify(token)) throw unauthorized(token);
    };
    // A body stays in memory for as long as its request is open.
    const admitLarge = () =>
      finished(outgoing, largeRequests.open(holder ?? '', limits.largeRequestsPerToken).release);
    const { bodyBytes = limits.bodyBytes } = route;
    const body = route.body && parse(route.body, await readJson(incoming, bodyBytes, admitLarge));
    checkStillPaired();

    let held: ReturnType<Holds['open']> | undefined;
    try {
      const reply = await route.handle({
        ...{ device: caller.device, button: caller.button, agent: caller.agent, address, body },
        query: route.query && parse(route.query, c.req.query()),
        param: (name) => c.req.param(name) ?? '',
        setStatus: (status) => c.status(status),
        hold() {
          held = holds.open(
            holder ?? '',
            caller.device ? limits.openPollsPerDevice : limits.pendingQuestions,
          );
          outgoing.once('close', held.release);
          // A device's poll is short and can end in a 204, and the terminal is behind no proxy.
          if (caller.agent) keepTalking(outgoing, relay.world.clock, held.signal);
          return held.signal;
        },
      });
      if (held) checkStillPaired();
      if (!outgoing.headersSent) return reply === undefined ? c.body(null, 204) : jsonReply(c, reply);
      outgoing.end(JSON.stringify(reply));
      return RESPONSE_ALREADY_SENT;
    } finally {
      held?.release();
    }
  };

  const app = new Hono<Env>();
  app.use((c, next) => {
    for (const [name, value] of SECURITY_HEADERS) c.env.outgoing.setHeader(name, value);
    return next();
  });
  // ntfy's web app presses a button from its own origin. The token in the request is all the authority there is.
  app.use(
    `/${BUTTON_PATH}`,
    cors({ allowMethods: ['POST'], allowHeaders: ['Authorization', 'Content-Type'] }),
  );
  for (const route of allRoutes(relay)) app.on(route.method, route.path, serve(route));
  app.get(`/${SIGN_IN_PATH}`, (c) =>
    c.redirect(`./#/${(c.req.query('to') ?? '').replace(/[^\w%./~!*'()-]/g, '')}`),
  );
  if (appDir) app.get('*', appFiles(appDir));
  app.notFound(() => {
    throw new NodError('not_found', 'There is no such route.');
  });
  app.onError((thrown, c) => {
    const known = thrown instanceof NodError ? thrown : storageError(thrown);
    if (known !== thrown)
      relay.world.log(known?.message ?? `${c.req.method} ${c.req.routePath}: ${messageOf(thrown)}`);
    const { code, message, extra, status } =
      known ?? new NodError('internal', 'The relay failed. Its log says why.');
    if (!c.env.outgoing.headersSent) return c.json({ error: { code, message }, ...extra }, status);
    // The 200 has gone out, and must not be completed. The caller's repeat gets the error.
    c.env.outgoing.destroy();
    return RESPONSE_ALREADY_SENT;
  });
  return { fetch: app.fetch, endHolds: () => holds.endAll() };
}
