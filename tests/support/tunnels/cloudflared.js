// Stands in for a quick tunnel of cloudflared, with the lines that its source logs.
import { openEdge, sharedFiles } from './edge.js';

const [folder, ...args] = process.argv.slice(2);
const files = sharedFiles(folder);
const log = (level, text) => console.error(`${new Date().toISOString().slice(0, 19)}Z ${level} ${text}`);

log('INF', 'Thank you for trying Cloudflare Tunnel. (https://www.cloudflare.com/website-terms/)');
log('INF', 'Requesting new quick Tunnel on trycloudflare.com...');
if (!files.read('state').online) {
  console.error(
    'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": dial tcp: lookup api.trycloudflare.com: no such host',
  );
  process.exit(1);
}

const host = `four-random-words-${process.pid}.trycloudflare.com`;
const title = 'Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):';
const border = `+${'-'.repeat(title.length + 4)}+`;
for (const line of [border, `|  ${title}  |`, `|  ${`https://${host}`.padEnd(title.length)}  |`, border])
  log('INF', line);

// The ingress rules of a config file in the user's home win over --url.
const target = args.includes('--config') ? args[args.indexOf('--url') + 1] : 'http://127.0.0.1:1';
openEdge(
  files,
  { command: 'cloudflared', host, target },
  (caller, claimed) => (claimed ? `${claimed},${caller}` : caller),
  () => log('INF', 'Registered tunnel connection connIndex=0 event=0 location=ams01 protocol=quic'),
);
process.on('SIGHUP', () =>
  log('ERR', 'Register tunnel error from server side error="Unauthorized: Tunnel not found" connIndex=0'),
);
