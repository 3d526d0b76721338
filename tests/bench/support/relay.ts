import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { runRelay } from '../../../server-push-relay/cli/run-relay.ts';
import { readRelayFile } from '../../../server-push-relay/system/relay-file.ts';
import { realWorld } from '../../../server-push-relay/system/world.ts';
import { afterTest } from '../../support/cleanup.ts';
import { type RelayOptions, startRelay } from '../../support/relay-process.ts';
import { tempDir } from '../../support/temp.ts';
import { type Client, client, until } from './client.ts';
import { startPushSink } from './push-sink.ts';

export const residentBytes = (pid: number) =>
  1024 * Number(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`], { encoding: 'utf8' }));

/** The built relay, with a push service for its devices. */
export async function startBenchRelay(options: RelayOptions = {}) {
  const sink = await startPushSink();
  const relay = await startRelay({ ...options, pushOrigins: [sink.origin] });
  const link = readRelayFile(relay.dataDir);
  const terminal = client(link.url, link.token);

  async function addDevice({ subscribed = true } = {}) {
    const { token } = await relay.pair({ name: 'Bench' });
    const [api, { subscription, ...pushes }] = [client(relay.url, token), sink.subscribe()];
    if (subscribed) await api('PUT', '/api/push', subscription);
    return { api, ...pushes };
  }

  const ask = (question: string) => terminal('POST', '/agent/ask', { question, waitSeconds: 0 });
  return Object.assign(relay, { terminal, withAllow: relay.terminal, addDevice, ask });
}

export async function startLeastRelay() {
  const child = fork(join(import.meta.dirname, 'least-relay.ts'), [join(tempDir(), 'log')]);
  afterTest(() => child.kill());
  const [port] = await once(child, 'message');
  return (body: object) => client(`http://127.0.0.1:${port}`)('POST', '/', body);
}

/** A data folder that `fill` has filled through a relay in this process, in one transaction, since a disk may be slow. */
export async function filledFolder(fill: (relay) => void) {
  const data = tempDir();
  const { relay, stop } = await runRelay({ data, host: '127.0.0.1', port: 0 }, realWorld);
  relay.store.transaction(() => fill(relay));
  await stop();
  return data;
}

export type BenchRelay = Awaited<ReturnType<typeof startBenchRelay>>;

export const stateOf = async (api: Client) => (await api('GET', '/api/state')).body;

export const nextPending = (api: Client) =>
  until(async () => (await stateOf(api)).approvals.find(({ status }) => status === 'pending'), 25);

/** Returns once the box has confirmed. */
export async function decide(api: Client, { id, digest }, decision = 'allow') {
  const { status } = await api('POST', `/api/approvals/${id}/decision`, { decision, digest });
  if (status !== 200) throw new Error(`The box did not confirm ${id} in time.`);
}

/** Polls for changes as the app does, until the relay stops. */
export async function follow(api: Client, onReply: (reply: Awaited<ReturnType<Client>>) => void = () => {}) {
  let reply = await api('GET', '/api/state');
  for (let rev: number; reply; ) {
    if (reply.body) {
      rev = reply.body.rev;
      onReply(reply);
    }
    reply = await api('GET', `/api/state?after=${rev}&delta=1`).catch((error) => {
      if (!error.code?.startsWith('ECONN')) throw error;
      return undefined;
    });
  }
}
