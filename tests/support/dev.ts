// `npm run dev`: the app with hot reload, the relay from source, and a simulated tole that keeps asking.
import { createServer } from 'vite';
import { afterTest } from './cleanup.ts';
import { apiClient, startRelay } from './relay-process.ts';
import { tempDir } from './temp.ts';
import { startSimulatedTole } from './tole/simulator.ts';

const ASK_EVERY_MS = 10_000;
const MAX_PENDING = 5;

// Servers and temp folders are cleaned up on `exit`, which a signal's default action skips.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit());

const tole = await startSimulatedTole({ workspace: tempDir() });
const relay = await startRelay({ tole, program: ['--import', 'tsx', 'server-push-relay/cli/nod.ts'] });
const vite = await createServer({ server: { proxy: { '/api': relay.url, '/health': relay.url } } });
afterTest(() => vite.close());
await vite.listen();

const callTole = apiClient(tole.url, tole.token);
const prompt = (name: string, text: string) =>
  callTole('POST', `/sessions/${tole.addSession({ name })}/prompt`, { text });

const requests = [
  () => prompt('Fix the login bug', 'run npm test -- --run tests/login.test.ts'),
  () => prompt('Add a greeting', 'write src/greet.ts export const greet = (name) =>\n  "Hello, " + name;\n'),
  () => void relay.nod('ask', 'Deploy version 2.4.1 to production?', '--timeout', '120'),
  () => tole.askDelegated(),
  () => prompt('Free some disk space', `run find . ${"-name '*.log' -mtime +30 -o ".repeat(8)}-delete`),
  () => prompt('Hidden characters', 'run cat report\u202Etxt.sh\u200B <b>not bold</b>'),
];

let asked = 0;
const askNext = () => requests[asked++ % requests.length]();

async function askUnlessCrowded() {
  const { body } = await callTole('GET', '/approvals');
  if (body.approvals.filter(({ status }) => status === 'pending').length < MAX_PENDING) await askNext();
}

tole.addSession({ name: 'Refactor the parser', busy: true });
await askNext();
await askNext();
setInterval(askUnlessCrowded, ASK_EVERY_MS);

console.log(`
Open ${vite.resolvedUrls.local[0]}#/pair/${await relay.pairingCode()}

Edits to the app reload by themselves. Restart this command after an edit to the relay.
Another pairing code: node dist/relay/nod.js pair --data ${relay.dataDir}
`);
