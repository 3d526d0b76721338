import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';

/** What the stand-ins and the test share: `state` is how things are set up, and `live` the tunnel that is open. */
export function sharedFiles(folder) {
  const file = (name) => join(folder, `${name}.json`);
  return {
    read(name) {
      try {
        return JSON.parse(readFileSync(file(name), 'utf8'));
      } catch (error) {
        if (error.code !== 'ENOENT') throw error;
      }
    },
    write(name, value) {
      writeFileSync(`${file(name)}.new`, JSON.stringify(value));
      renameSync(`${file(name)}.new`, file(name));
    },
    remove: (name) => rmSync(file(name), { force: true }),
  };
}

/** The far end of a tunnel, as a loopback port without TLS. A test names its caller in X-Test-Caller. */
export function openEdge(files, live, forwardedFor, onOpen) {
  const edge = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const caller = forwardedFor(headers['x-test-caller'] ?? '192.0.2.1', headers['x-forwarded-for']);
    const onward = request(live.target + url, { method, headers: { ...headers, 'x-forwarded-for': caller } });
    onward.on('response', (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)));
    incoming.pipe(onward).on('error', () => outgoing.writeHead(502).end());
  });
  edge.listen(0, '127.0.0.1', () => {
    files.write('live', { ...live, port: edge.address().port, pid: process.pid });
    onOpen();
  });
  process.on('SIGTERM', () => {
    if (files.read('live')?.pid === process.pid) files.remove('live');
    process.exit();
  });
}
