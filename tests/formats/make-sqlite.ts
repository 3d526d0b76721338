// After adding a migration: npx tsx tests/formats/make-sqlite.ts
// The tokens and keys in a sample belong to a relay that exists only while this runs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { migrations } from '../../server-push-relay/store/migrations.ts';
import { addScriptedAgent } from '../support/acp/rig.ts';
import { withPasskey } from '../support/authenticator.ts';
import { createGurtosMachine } from '../support/gurtos/machine.ts';
import { apiClient } from '../support/relay-process.ts';
import { TOLE_URL } from '../support/rig.ts';
import { startSessionRig } from '../support/session-rig.ts';
import { wiredNtfy } from '../support/wired-ntfy.ts';

const rig = await startSessionRig({ url: 'https://nod.test', toleOptions: { workspace: '/tmp' } });
const { relay, tole } = rig;
const phone = await withPasskey(rig, rig.subscriber('owner', { host: 'phone.push.test' }));
const tablet = rig.subscriber('viewer', { name: 'Tablet', host: 'tablet.push.test' });
await tablet.api('PATCH', '/api/me', { hideDetails: true });
await phone.api('PATCH', '/api/push/quiet', {
  hours: { from: '03:00', to: '03:01' },
  timeZone: 'Europe/Berlin',
});
// What it has not been sent stays in the queue.
tablet.reply = 503;
const ntfy = await wiredNtfy(rig);
await phone.api('PUT', '/api/gate', { policy: 'risky' });
await rig.terminal('PATCH', '/api/boxes/desk/spending', { approvalThresholdCents: 5_000 });

const gurtos = createGurtosMachine({ clock: rig.clock });
rig.network.hosts.set(gurtos.url, gurtos.handle);
await rig.settle(relay.catalog.add({ url: gurtos.link({ owner: true }) }));
gurtos.spend(gurtos.addTask({ budgetCents: 200 }), { cents: 420, payee: 'Acme Glass', purpose: 'beakers' });

const session = await rig.start('say hello', { requestId: 'first-request' });
await rig.decide(await rig.asked(), 'deny');

const { boxId } = await addScriptedAgent(rig, 'claude', { request: { searchPath: '/usr/bin' } });
const realTime = async (check) => {
  while (!check()) await setTimeout(5);
  return check();
};
const goal = { requestId: 'agent-request', goal: 'write a.txt one then write b.txt two' };
const agentSession = await rig.settle(relay.sessions.start(boxId, goal, 'Pixel'));
const { id, digest } = await realTime(() => rig.pendingOf(agentSession));
const answer = { decision: 'allow', digest, answerId: 'with-a-rule', remember: 'edits' };
await phone.api('POST', `/api/approvals/${id}/withdrawal`, { answerId: 'withdrawn' });
await phone.api('POST', `/api/approvals/${id}/decision`, answer);
await realTime(() => rig.session(agentSession).state === 'idle');

const images = [{ mimeType: 'image/png', data: 'iVBORw0KGgo=' }];
const pictured = await rig.settle(
  relay.sessions.start(boxId, { requestId: 'with-a-picture', goal: 'look', images }, 'Pixel'),
);
await realTime(() => rig.session(pictured).state === 'idle');
// Put in directly, since a turn left running would push its failure, and a restore would sign every device out.
relay.store.put('log_drafts', 'boxId, sessionId', { boxId, sessionId: pictured.id, text: 'So far' });
const [added, removed] = [1, 0];
await relay.sessions.changes.take(
  { boxId, id: agentSession.id },
  {
    ...{ branch: 'main', diff: '--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+a\n', truncated: false },
    files: [{ path: 'a.txt', status: 'added', added, removed }],
    totals: { files: 1, added, removed },
    readAt: rig.clock.now(),
  },
);
const restored = { id: 'restored', name: 'restored', tokenHash: 'f'.repeat(64) };
const rows = JSON.stringify([['agents', [{ ...restored, dailyCeilingCents: 0, createdAt: 1 }]]]);
relay.store.put('unconfirmed', 'id', { ...restored, kind: 'agent', rows });

relay.agents.add('laptop', undefined, 'Ann');
const agentToken = relay.agents.add('builder').token;
const agent = async (path, body) =>
  (await apiClient(rig.url, agentToken)('POST', `/agent/${path}`, body)).body;
const call = { task: 'supplies', budgetCents: 1000, tool: 'order', waitSeconds: 0 };
const paidCall = { ...call, key: 'paid', cents: 600 };
await agent('settle', { callId: (await agent('spend', paidCall)).callId, cents: 550, exitCode: 0 });
await agent('spend', { ...call, key: 'reserved', cents: 250 });
await agent('spend', { ...call, key: 'asking', cents: 300 });
const openQuestion = { question: 'Deploy “naïve” 🚀?', key: 'deploy', waitSeconds: 0 };
await agent('ask', openQuestion);
const choice = {
  question: 'Where to?',
  choices: ['eu', 'us'],
  detail: '+ a line\n'.repeat(20),
  waitSeconds: 0,
  key: 'where',
};
await agent('ask', choice);
await rig.advance(100);
const offered = rig.state().approvals.find(({ questions }) => questions);
const [where] = offered.questions;
await phone.api('POST', `/api/approvals/${offered.id}/decision`, {
  decision: 'allow',
  digest: offered.digest,
  note: 'Closer to home',
  answers: [{ questionId: where.id, optionIds: [where.options[0].id] }],
});
await agent('notify', { text: 'Backup finished' });

const undelivered = await rig.asked();
const serve = rig.network.hosts.get(TOLE_URL);
rig.network.hosts.set(TOLE_URL, (request) =>
  request.method === 'POST' ? new Promise(() => {}) : serve(request),
);
void rig.decide(undelivered, 'allow', { ms: 1_000 });
await realTime(() => relay.store.get('SELECT 1 FROM tole_allows'));

const read = async (path) => (await phone.api('GET', path)).body;
const question = ntfy.messages.find((message) => JSON.stringify(message).includes('Deploy'));
const facts = {
  now: rig.clock.now(),
  tokens: { phone: phone.token, agent: agentToken, tole: tole.token },
  pairingCode: relay.invite('approver').code,
  approveButton: question.actions.find(({ label }) => label === 'Approve').headers,
  ...{ paidCall, openQuestion, choice, sessionId: session.id },
  approvals: rig.state().approvals,
  boxKinds: rig
    .state()
    .boxes.map(({ kind }) => kind)
    .sort(),
  replies: {},
};
for (const path of [
  '/api/me',
  '/api/devices',
  '/api/gate',
  '/api/agents',
  '/api/history',
  '/api/rules',
  `/api/boxes/${boxId}/sessions/${agentSession.id}/transcript`,
])
  facts.replies[path] = await read(path);
// The relay tries it again as soon as it starts.
const { push } = facts.replies['/api/devices'].devices.find(({ name }) => name === 'Tablet');
delete push.lastError;
delete push.lastAttemptAt;
// A spend is gated until its box has said what the threshold is.
for (const approval of facts.replies['/api/history'].approvals) delete approval.needsPasskey;
facts.turns = (await read(`/api/boxes/tole/sessions/${session.id}`)).turns;
facts.tasks = (await rig.terminal('GET', '/agent/tasks')).tasks;

const tables = relay.store.all("SELECT name FROM sqlite_schema WHERE type = 'table'");
const empty = tables.filter(({ name }) => !relay.store.get(`SELECT 1 FROM ${name}`));
if (empty.length > 0) throw new Error(`Give these tables a row: ${empty.map(({ name }) => name)}`);

const folder = join(import.meta.dirname, `sqlite-${migrations.length}`);
// Fails if it exists: a released sample is never made again.
mkdirSync(folder);
relay.store.run('VACUUM INTO ?', join(folder, 'nod.db'));
writeFileSync(join(folder, 'facts.json'), `${JSON.stringify(facts, null, 2)}\n`);
process.exit();
