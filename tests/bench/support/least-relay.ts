// The least that any Node relay must do: read a request, sync it to disk and post it on, encrypted if it is an ask.
import { fsyncSync, openSync, writeSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { generateRequestDetails } from 'web-push';

const file = openSync(process.argv[2], 'a');

const server = createServer(async (asking, reply) => {
  const sent = await text(asking);
  writeSync(file, sent);
  fsyncSync(file);
  const { subscription, question, post } = JSON.parse(sent);
  const { endpoint, headers, body } = post ?? generateRequestDetails(subscription, question);
  request(endpoint, { method: 'POST', headers }, (answer) => {
    answer.resume().on('end', () => reply.writeHead(answer.statusCode).end());
  }).end(body);
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));
