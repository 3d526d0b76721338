// The least that any Node relay must do for an ask: read it, sync it to disk, encrypt it and post it.
import { fsyncSync, openSync, writeSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { generateRequestDetails } from 'web-push';

const [file, subscription] = [openSync(process.argv[2], 'a'), JSON.parse(process.argv[3])];

const server = createServer(async (asking, reply) => {
  const question = await text(asking);
  writeSync(file, question);
  fsyncSync(file);
  const { endpoint, headers, body } = generateRequestDetails(subscription, question);
  request(endpoint, { method: 'POST', headers }, (sent) => sent.resume().on('end', () => reply.end())).end(
    body,
  );
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
