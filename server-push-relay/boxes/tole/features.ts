import * as z from 'zod/mini';
import type { Capability } from '../../protocol/box.ts';
import type { ToleClient } from './client.ts';

const Info = z.object({ features: z.array(z.unknown()) });

const capabilityByFeature = {
  interrupt: 'steer',
  entries: 'transcript',
  'sessions.index': 'past',
  resume: 'resume',
  'session.name': 'rename',
  missions: 'missions',
} as const;

/** Names no session or mission, so a route that exists refuses it in its own words and does nothing. */
const NOBODY = 'nod-probe';

async function probe(client: ToleClient): Promise<string[]> {
  const ask = async (method: string, path: string, body?: object) => {
    const reply = await client.call(method, path, body);
    if (reply.status === 429 || reply.status >= 500) throw new Error(reply.error);
    return reply;
  };
  const info = Info.safeParse((await ask('GET', '/info')).body).data;
  if (info) return info.features.map(String);

  const exists = async (method: string, path: string, body?: object) =>
    (await ask(method, path, body)).error !== 'not found';
  // Classic takes "index" for a session's id, and answers a resume by opening a new session, so neither is probed that way.
  const hasIndex = (await ask('GET', '/sessions/index?limit=1')).status === 200;
  return Object.entries({
    interrupt: await exists('POST', `/sessions/${NOBODY}/interrupt`, { text: 'probe' }),
    entries: await exists('GET', `/sessions/${NOBODY}/entries`),
    'session.name': await exists('POST', `/sessions/${NOBODY}/name`, { name: 'probe' }),
    missions: await exists('GET', `/missions/${NOBODY}`),
    'sessions.index': hasIndex,
    resume: hasIndex,
  }).flatMap(([feature, found]) => (found ? feature : []));
}

export async function discoverCapabilities(client: ToleClient, current: boolean): Promise<Capability[]> {
  const features = await probe(client);
  const found = Object.entries(capabilityByFeature).flatMap(([feature, can]) =>
    features.includes(feature) ? can : [],
  );
  // Classic ignores `plan_mode` and opens a session that can write.
  return ['start', 'prompt', 'cancel', 'usage', ...(current ? (['plan'] as const) : []), ...found];
}
