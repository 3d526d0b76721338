// An ACP agent whose one turn never ends. During it, whatever comes from the socket that it is given goes to the relay.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

const results = {
  initialize: { protocolVersion: 1, agentCapabilities: { promptCapabilities: { image: true } } },
  'session/new': { sessionId: 'one' },
};

createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  if (method === 'session/prompt') connect(process.argv[2]).pipe(process.stdout);
  else if (results[method]) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] }));
});
