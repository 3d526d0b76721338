// Loaded into `nod`: its https calls go to the open stand-in, and never to the network.
import net from 'node:net';
import tls from 'node:tls';
import { sharedFiles } from './edge.js';

tls.connect = ({ host }) => {
  const live = sharedFiles(process.env.STAND_INS).read('live');
  if (live?.host !== host) throw new Error(`${host} does not resolve`);
  return net.connect(live.port, '127.0.0.1');
};

if (process.env.AS_TERMINAL) for (const stream of [process.stdin, process.stdout]) stream.isTTY = true;
