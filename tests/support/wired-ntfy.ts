import { PassThrough } from 'node:stream';

export const NTFY_URL = 'https://ntfy.test';

const goJson = (value) => JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, '\\u003c');

/** Whether ntfy.sh would cut a published message's text to get it through Firebase. */
export function isCutForFirebase({ topic, title, message, priority, click = '', sequence_id, actions = [] }) {
  const data = {
    ...{
      id: 'x'.repeat(12),
      time: '1800000000',
      event: 'message',
      topic,
      sequence_id,
      title,
      message,
      click,
    },
    ...{ priority: String(priority), tags: '', icon: '', content_type: '', encoding: '' },
    actions: goJson(actions.map((action) => ({ id: 'x'.repeat(10), clear: false, ...action }))),
  };
  const aps = { alert: { title, body: Buffer.from(message).toString('utf8', 0, 100) }, 'mutable-content': 1 };
  const apns = { headers: { 'apns-push-type': 'alert', 'apns-priority': '10' }, payload: { ...data, aps } };
  return Buffer.byteLength(goJson({ topic, data, android: { priority: 'high' }, apns })) > 4_000;
}

/** An ntfy channel on the wired network, with what was published to it. */
export async function wiredNtfy(rig, fields = {}) {
  const messages = [];
  rig.network.hosts.set(NTFY_URL, ({ headers, body }) => {
    messages.push({ ...JSON.parse(body), authorization: headers.Authorization });
    return { status: 200 };
  });
  const { device } = await rig.longAgo(() =>
    rig.terminal('POST', '/api/ntfy-channels', { server: ' NTFY.test/ ', ...fields }),
  );
  const press = async ({ method, headers }, how = method) =>
    (await fetch(`${rig.url}/ntfy/decision`, { method: how, headers })).status;
  return { device, messages, press };
}

/**
 * An ntfy server on the wired network. As the real one does, it stamps events in whole seconds of its own clock, opens
 * a stream with `open` and what it has kept, and sends a keepalive every 45 seconds.
 */
export function wiredNtfyServer(rig, url = 'https://topics.test') {
  const listeners = new Set<{ topic: string; stream: PassThrough }>();
  const event = (fields) => ({ time: Math.floor((rig.clock.now() + server.clockOffset) / 1000), ...fields });
  const asLine = (fields) => `${JSON.stringify(fields)}\n`;
  const live = () => [...listeners].filter(({ stream }) => !stream.destroyed);

  const server = {
    url,
    clockOffset: 0,
    kept: [],
    requests: [],
    /** When set, the reply to every request. */
    refusal: undefined,
    listening: () => live().length,
    publish(topic: string, fields, { keep = true } = {}) {
      const message = event({ ...fields, event: 'message', topic });
      if (keep) server.kept.push(message);
      for (const listener of live()) if (listener.topic === topic) listener.stream.write(asLine(message));
      return message;
    },
    writeRaw: (text: string) => live().map(({ stream }) => stream.write(text)),
    hangUp: () => live().map(({ stream }) => stream.destroy()),
    /** Its connections stay open and carry nothing more. */
    goSilent: () => listeners.clear(),
  };

  function listen(topic: string, backlog: string) {
    const listener = { topic, stream: new PassThrough({ encoding: 'utf8' }).on('error', () => {}) };
    listeners.add(listener);
    listener.stream.write(asLine(event({ event: 'open', topic })) + backlog);
    const keepAlive = () => {
      if (!live().includes(listener)) return listeners.delete(listener);
      listener.stream.write(asLine(event({ event: 'keepalive', topic })));
      rig.clock.after(45_000, keepAlive);
    };
    rig.clock.after(45_000, keepAlive);
    return listener.stream;
  }

  rig.network.hosts.set(url, ({ method, path, headers = {}, body }) => {
    server.requests.push({ method, path, headers });
    if (server.refusal) return server.refusal;
    const { pathname, searchParams } = new URL(path, url);
    const [, topic] = pathname.split('/');
    if (method === 'POST' && topic)
      return {
        status: 200,
        body: server.publish(topic, { message: body }, { keep: headers.Cache !== 'no' }),
      };
    if (method === 'POST') {
      const fields = JSON.parse(body);
      if (Buffer.byteLength(body) > 8_192) return { status: 413 };
      return { status: 200, body: server.publish(fields.topic, fields) };
    }
    const backlog = server.kept
      .filter((message) => message.topic === topic)
      .map(asLine)
      .join('');
    if (searchParams.has('poll')) return { status: 200, text: backlog };
    return { status: 200, stream: listen(topic, searchParams.get('since') === 'all' ? backlog : '') };
  });
  return server;
}

/** A channel that answers through `server`, and the phone that has subscribed to it. */
export async function wiredNtfyPhone(rig, fields = {}, server = wiredNtfyServer(rig)) {
  const { device, topic } = await rig.longAgo(() =>
    rig.terminal('POST', '/api/ntfy-pairings', { server: server.url, ...fields }),
  );
  await rig.advance();
  const messages = () => server.kept.filter((message) => message.topic === topic);
  const post = ({ url, body }) => server.publish(url.split('/').at(-1), { message: body });
  return {
    ...{ device, server, messages, post },
    last: () => messages().at(-1),
    async press(label: string, message = messages().at(-1)) {
      post(message.actions.find((action) => action.label === label));
      await rig.advance();
    },
  };
}
