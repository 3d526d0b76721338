import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startDesk } from '../support/desk.ts';
import { loopbackServer } from '../support/loopback-server.ts';
import { builtNod, runNod } from '../support/relay-process.ts';
import { tempDir } from '../support/temp.ts';

async function startAnswering() {
  const desk = await startDesk();
  async function reply(parts) {
    const [{ id, digest }] = await desk.pending(1);
    const { status } = await desk.api('POST', `/api/approvals/${id}/decision`, {
      decision: 'allow',
      digest,
      ...parts,
    });
    expect(status).toBe(200);
  }
  return { ...desk, reply };
}

const picking = (optionIds, text?) => ({ answers: [{ questionId: 'q1', optionIds, text }] });

test('standard output is the answer alone, unchanged, and a note goes to standard error', async () => {
  const { relay, reply } = await startAnswering();
  const where = ['ask', 'Where to?', '--choice', 'eu', '--choice', 'us', '--choice', '100%s'];
  const several = relay.nod(...where, '--multiple', '--text');
  await reply({ ...picking(['o3', 'o1'], 'a\x1b[2J\u200bb\nc'), note: 'slowly\x1b[2J' });
  expect(await several).toMatchObject({
    code: 0,
    stdout: 'eu\n100%s\na\x1b[2J\u200bb\nc\n',
    stderr: expect.stringContaining('Answered by Pixel.\nNote: slowly⟨U+001B⟩[2J\n'),
  });

  const declined = relay.nod(...where);
  await reply({ decision: 'deny' });
  expect(await declined).toMatchObject({ code: 1, stdout: '' });

  const json = relay.nod(...where, '--json');
  await reply({ ...picking(['o2']), note: 'Go' });
  const { stdout, stderr } = await json;
  expect(stdout).toBe(
    '{"status":"approved","answeredBy":"Pixel","note":"Go","choices":["us"],"text":null}\n',
  );
  expect(stderr).not.toContain('Note');

  const plain = relay.nod('ask', 'Deploy?');
  await reply({ decision: 'deny', note: 'Not on Friday' });
  expect(await plain).toMatchObject({
    code: 1,
    stdout: 'Denied by Pixel.\n',
    stderr: expect.stringContaining('Note: Not on Friday'),
  });

  const log = async (...flags) => (await relay.nod('log', ...flags)).stdout;
  expect(await log()).toMatch(/Deploy\? +Note: Not on Friday\n.*Where to\? +us · Note: Go\n/);
  const [header, denied, chosen] = (await log('--csv')).split('\r\n');
  expect(header).toMatch(
    /"detail","note","chosen","rule","link","question","asker","person","risks","event"$/,
  );
  expect(denied).toMatch(/"Not on Friday","","","","","terminal","","",""$/);
  expect(chosen).toMatch(/"Go","us","","","","terminal","","",""$/);
});

test('a piped plan arrives whole, and its caller waits through a crash of the relay', async () => {
  const { relay, api, pending, reply } = await startAnswering();
  const flags = [
    '--risk',
    'Runs-Program, irreversible',
    '--format',
    'MD',
    '--link',
    ' HTTPS://ci.example/42',
  ];
  const run = relay.nod('ask', 'Apply?', '--detail-file', '-', ...flags);
  const plan = `${'+ "a"\n'.repeat(170_000)}1 to destroy\n`;
  run.child.stdin.end(`\x1b[1m${plan}\x1b[0m`);
  const [{ id }] = await pending(1);
  const { detail, ...rest } = (await api('GET', `/api/approvals/${id}`)).body.approval;
  expect(detail === plan).toBe(true);
  expect(rest).toMatchObject({
    subject: 'Apply?',
    format: 'markdown',
    link: 'https://ci.example/42',
    risks: ['irreversible', 'runs_program'],
  });
  await relay.kill();
  await relay.start();
  await reply({});
  expect(await run).toMatchObject({ code: 0, stdout: 'Approved by Pixel.\n' });
});

test('a detail file reads the same however it was saved, or is refused with the cause', async () => {
  const { relay, approvals } = await startDesk();
  const file = join(tempDir(), 'plan');
  const ask = (bytes) => {
    writeFileSync(file, bytes);
    return relay.nod('ask', 'Apply?', '--detail-file', file, '--timeout', '0.1');
  };
  const saved = '\ufeffcafé\r\n1 to destroy\r\n';
  for (const bytes of [saved, Buffer.from(saved, 'utf16le'), Buffer.from(saved, 'utf16le').swap16()])
    await ask(bytes);
  await ask(Buffer.from('café\0!', 'latin1'));
  for (const [bytes, cause] of [
    ['\n', 'is empty'],
    ['x'.repeat(2 ** 20 + 1), 'more than 1 MiB'],
  ])
    expect(await ask(bytes)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect((await approvals()).map(({ detail }) => detail)).toEqual([
    ...Array(3).fill('café\n1 to destroy\n'),
    'caf\ufffd\0!',
  ]);
});

test('input that was not asked for is left unread, with a hint', async () => {
  const { relay } = await startDesk();
  const script = 'echo plan | { "$@" ask Apply? --timeout 0.1 --data "$0"; cat; }';
  const { stdout, stderr } = spawnSync('sh', ['-c', script, relay.dataDir, process.execPath, builtNod], {
    encoding: 'utf8',
  });
  expect(stdout).toBe('plan\n');
  expect(stderr).toContain('add --detail-file -');
});

/** Stands for a relay at --relay, and keeps what it was sent. */
async function askFake(replyTo, ...flags) {
  const sent = [];
  const { url } = await loopbackServer(async (request, response) => {
    sent.push({ path: request.url, ...JSON.parse((await request.toArray()).join('')) });
    response.end(JSON.stringify(replyTo(sent.length)));
  });
  const run = runNod(['ask', 'Apply?', '--relay', url, '--detail-file', '-', ...flags], {
    env: { NOD_AGENT_TOKEN: 'dummy' },
  });
  run.child.stdin.end('plan');
  return { ...(await run), sent: sent.map(({ path, detail }) => [path, detail]) };
}

test('a renewal does not send the detail again', async () => {
  const { code, sent } = await askFake((count) => ({
    ...{ answers: [], choices: [], text: null, note: null },
    pending: count < 3,
    status: count < 3 ? 'pending' : 'approved',
  }));
  expect(code).toBe(0);
  expect(sent).toEqual([
    ['/agent/ask', 'plan'],
    ['/agent/wait', undefined],
    ['/agent/wait', undefined],
  ]);
});
