import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse } from 'smol-toml';
import { build } from 'vite';
import { expect, test } from 'vitest';
import { afterTest } from '../support/cleanup.ts';
import { startDesk } from '../support/desk.ts';
import { builtNod, runNod, startRelay } from '../support/relay-process.ts';
import { machineWith } from '../support/service-managers.ts';
import { tempDir } from '../support/temp.ts';

const SETTINGS = [
  '.claude/settings.json',
  '.claude/skills/nod/hooks/nod.js',
  '.codex/config.toml',
  '.codex/hooks.json',
  '.config/opencode/plugins/nod.js',
];
const LAUNCHER = '.local/state/nod-launcher';
const IN_PREFIX = 'lib/node_modules/nod-approvals';
const NVM = '.nvm/versions/node/v22.1.0';
const SQLITE = { NODE_PATH: join(builtNod, '../../../node_modules') };

function parentMade(file: string) {
  mkdirSync(dirname(file), { recursive: true });
  return file;
}

const writeProgram = (file: string, lines: string) =>
  writeFileSync(parentMade(file), `#!/bin/sh\n${lines}\n`, { mode: 0o755 });

/** The Node of conda or Homebrew loads most of itself from the `lib` beside its `bin`. */
function linkLibraries(node: string) {
  const own = join(process.execPath, '../../lib');
  const names = existsSync(own) ? readdirSync(own).filter((name) => /\.(so|dylib)\b/.test(name)) : [];
  if (!names.some((name) => name.startsWith('libnode'))) return;
  for (const name of names) {
    const link = parentMade(join(node, '../../lib', name));
    if (!existsSync(link)) symlinkSync(join(own, name), link);
  }
}

function newMachine(home = join(tempDir(), "o'neil $HOME")) {
  const at = (path: string) => join(home, path);
  const read = (path: string) => readFileSync(at(path), 'utf8');
  // A project whose own node and nod come first on PATH.
  const workspace = tempDir();
  for (const name of ['node', 'nod', 'touch'])
    writeProgram(join(workspace, 'bin', name), `: >${workspace}/was-run`);
  afterTest(() => expect(existsSync(join(workspace, 'was-run'))).toBe(false));
  const spy = join(tempDir(), 'spy.cjs');
  writeFileSync(spy, 'console.error(JSON.stringify(process.argv))');

  async function run(program: string, args: string[], env = {}, input = '') {
    const child = spawn(program, args, { cwd: workspace, env: { HOME: home, ...env } });
    afterTest(() => child.kill('SIGKILL'));
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { code, stdout, stderr };
  }
  const hookIn = (file: string) => JSON.parse(read(file)).hooks.PermissionRequest[0].hooks[0];
  function hook(input = '', env = {}, file = '.claude/settings.json') {
    return run('/bin/sh', ['-c', hookIn(file).command], { PATH: `${workspace}/bin:bin`, ...env }, input);
  }
  return {
    ...{ home, at, read, run, hook, hookIn },
    nod: (args: string[], env = {}, program = [builtNod]) =>
      runNod(args, { env: { HOME: home, ...env }, program }),
    addNode(path: string) {
      execFileSync('cp', [process.execPath, parentMade(at(path))]);
      linkLibraries(at(path));
      return at(path);
    },
    /** With `mark`, it is another build. */
    addNod(folder: string, mark = '') {
      cpSync(dirname(builtNod), at(`${folder}/dist/relay`), { recursive: true });
      symlinkSync(join(builtNod, '../../app'), at(`${folder}/dist/app`));
      appendFileSync(at(`${folder}/dist/relay/nod.js`), `\n// ${mark}`);
      return at(`${folder}/dist/relay/nod.js`);
    },
    move(from: string, to: string) {
      renameSync(at(from), parentMade(at(to)));
      if (to.endsWith('bin/node')) linkLibraries(at(to));
    },
    remove: (path: string) => rmSync(at(path), { recursive: true }),
    /** Has the launcher look in ~/root for what it would find in /, so that the tests' own Node is not found. */
    hideSystem: () =>
      writeFileSync(
        at(`${LAUNCHER}/launch.sh`),
        read(`${LAUNCHER}/launch.sh`).replace(/^ {4}\//gm, '    ~/root/'),
      ),
    /** What a hook starts. */
    async started() {
      const { code, stdout, stderr } = await hook('', { NODE_OPTIONS: `--require ${spy}` });
      expect([code, stdout]).toEqual([0, '']);
      const [node, nod, ...args] = JSON.parse(stderr.split('\n')[0]);
      return { node, nod, args, mark: readFileSync(nod, 'utf8').split('// ').at(-1) };
    },
  };
}

test('settings are the same on two machines, and give no decision on a third that has no Nod', async () => {
  const [laptop, server, bare] = [newMachine(), newMachine(), newMachine()];
  const remote = ['--relay', 'http://127.0.0.1:9', '--no-conversation'];
  const env = { NOD_AGENT_TOKEN: 'token', HTTPS_PROXY: 'http://me:hunter2@127.0.0.1:9' };
  const other = [server.addNod('elsewhere')];
  for (const agent of ['claude', 'codex', 'opencode'])
    await Promise.all([
      laptop.nod(['connect', agent]),
      server.nod(['connect', agent, ...remote], env, other),
    ]);
  expect(SETTINGS.map(server.read)).toEqual(SETTINGS.map(laptop.read));
  expect((await laptop.started()).args).toEqual(expect.arrayContaining(['--data', '--conversation']));
  expect((await server.started()).args).toEqual(expect.arrayContaining(['--relay', '--no-conversation']));

  const bridge = parse(server.read('.codex/config.toml')).mcp_servers.nod_bridge;
  expect(bridge.env_vars).toEqual(
    expect.arrayContaining(['HTTPS_PROXY', 'no_proxy', 'NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'CODEX_HOME']),
  );

  for (const file of SETTINGS) cpSync(laptop.at(file), bare.at(file));
  const runs = [
    bare.hook('{}'),
    bare.hook('{}', {}, '.codex/hooks.json'),
    bare.run(bridge.command, bridge.args),
  ];
  for (const run of await Promise.all(runs)) expect(run).toEqual({ code: 0, stdout: '', stderr: '' });
  expect((await bare.nod(['doctor'])).stdout).toMatch(/fail +Claude Code .*no launcher\n.*connect claude/);

  // Its first relay is all that it needs, and shares no conversation unasked.
  await startRelay({
    dataDir: bare.at('state/nod'),
    env: { HOME: bare.home, XDG_STATE_HOME: bare.at('state') },
  });
  expect((await bare.started()).args).toEqual(['hook', 'claude']);
});

test('a hook gets its answer after the version of Node that held Nod is removed', async () => {
  const [desk, machine] = [await startDesk(), newMachine()];
  const connect = ['connect', 'claude', '--data', desk.relay.dataDir, '--patience', '30'];
  await machine.run(machine.addNode(`${NVM}/bin/node`), [machine.addNod(`${NVM}/${IN_PREFIX}`), ...connect]);
  machine.hideSystem();
  expect((await machine.started()).node).toBe(machine.at(`${NVM}/bin/node`));
  machine.move(`${NVM}/bin/node`, '.nvm/versions/node/v24.0.0/bin/node');
  machine.remove(NVM);

  const use = { tool_name: 'Bash', tool_input: { command: 'make' } };
  const hook = machine.hook(
    JSON.stringify({ session_id: 'one', hook_event_name: 'PermissionRequest', ...use }),
  );
  const [{ id, digest }] = await desk.pending(1);
  await desk.api('POST', `/api/approvals/${id}/decision`, { digest, decision: 'allow' });
  expect(JSON.parse((await hook).stdout).hookSpecificOutput.decision).toEqual({ behavior: 'allow' });
});

test('Node is found wherever a manager moves it, one that is too old is passed over, and none is no decision', async () => {
  const machine = newMachine();
  let place = 'brew/Cellar/node/22.1.0_1/bin/node';
  await machine.run(machine.addNode(place), [machine.addNod('.npm/_npx/1'), 'connect', 'claude']);
  machine.remove('.npm');
  machine.hideSystem();
  const asOld = join(tempDir(), 'old.cjs');
  writeFileSync(asOld, 'Object.defineProperty(process.versions, "node", { value: "20.9.0" })');
  const tooOld = `echo >>~/tried; exec '${process.execPath}' --require ${asOld} "$@"`;
  writeProgram(machine.at('.nvm/versions/node/v20.9.0/bin/node'), tooOld);

  machine.move(place, 'brew/Cellar/node/23.0.0/bin/node');
  writeProgram(machine.at(place), 'exit 2');
  symlinkSync('../Cellar/node/23.0.0', parentMade(machine.at('brew/opt/node')));
  place = 'brew/Cellar/node/23.0.0/bin/node';
  expect((await machine.started()).node).toBe(machine.at(place));

  for (const next of [
    'brew/Cellar/node/24.0.0/bin/node',
    'Library/Application Support/fnm/node-versions/v22.2.0/installation/bin/node',
    '.volta/tools/image/node/22.3.0/bin/node',
    'root/usr/local/bin/node',
  ]) {
    machine.move(place, next);
    place = next;
    expect((await machine.started()).node).toBe(machine.at(next));
  }
  // Once it is found, no Node is tried again.
  machine.remove('tried');
  await machine.started();
  expect(existsSync(machine.at('tried'))).toBe(false);

  // As "n" does, in place.
  machine.remove(place);
  writeProgram(machine.at(place), tooOld);
  execFileSync('touch', ['-t', '202001010000', machine.at(place)]);
  expect(await machine.hook()).toEqual({
    code: 0,
    stdout: '',
    stderr: expect.stringContaining('Node 20.19'),
  });
  expect((await machine.nod(['doctor'])).stdout).toMatch(/fail +Claude Code .*no Node 20.19/);
});

test('hooks change version when their relay does, and not before', async () => {
  const [machine, dataDir] = [newMachine(), tempDir()];
  const env = { HOME: machine.home, ...SQLITE };
  const program = [machine.addNod('global', 'old')];
  await machine.nod(['connect', 'claude', '--data', dataDir], {}, program);
  const settings = machine.read(SETTINGS[0]);
  machine.remove('global');
  machine.addNod('global', 'new');
  await startRelay({ env, program });
  expect((await machine.started()).mark).toBe('old');
  await startRelay({ env, program, dataDir });
  expect((await machine.started()).mark).toBe('new');
  expect(machine.read(SETTINGS[0])).toBe(settings);

  for (const mark of ['a', 'b']) await machine.nod(['connect', 'claude'], {}, [machine.addNod(mark, mark)]);
  expect(readdirSync(machine.at(`${LAUNCHER}/copies`))).toHaveLength(3);
});

test("with the relay elsewhere, hooks follow pnpm's upgrade, and outlast the install", async () => {
  const machine = newMachine();
  function install(version: string) {
    const folder = `pnpm/global/5/.pnpm/nod-approvals@${version}/node_modules/nod-approvals`;
    const nod = machine.addNod(folder, version);
    symlinkSync(machine.at(folder), parentMade(machine.at('pnpm/global/5/node_modules/nod-approvals')));
    return nod;
  }
  const connect = ['connect', 'claude', '--relay', 'http://127.0.0.1:9'];
  await machine.nod(connect, { NOD_AGENT_TOKEN: 'token' }, [install('1')]);
  machine.remove('pnpm/global/5/node_modules');
  install('2');
  expect((await machine.started()).mark).toBe('2');
  machine.remove('pnpm');
  expect((await machine.started()).mark).toBe('1');
});

test("a project's own Node and Nod do not become the hooks'", async () => {
  const machine = newMachine();
  const node = machine.addNode('shop/node_modules/node/bin/node');
  const connect = [machine.addNod('shop/node_modules/nod-approvals'), 'connect', 'claude'];
  await machine.run(node, [...connect, '--relay', 'http://127.0.0.1:9'], { NOD_AGENT_TOKEN: 'token' });
  machine.hideSystem();
  symlinkSync(process.execPath, parentMade(machine.at('root/usr/bin/node')));
  expect(await machine.started()).toMatchObject({
    node: process.execPath,
    nod: expect.stringContaining(LAUNCHER),
  });
});

test('the service starts again after Node and Nod have moved to another version', async () => {
  const { home, nod, state, bin } = machineWith('systemd');
  const machine = newMachine(home);
  const script = machine.addNod(`${NVM}/${IN_PREFIX}`);
  symlinkSync(SQLITE.NODE_PATH, machine.at('node_modules'));
  const installed = await machine.run(
    machine.addNode(`${NVM}/bin/node`),
    [script, 'service', 'install', '--port', '0'],
    { PATH: bin },
  );
  expect(installed).toMatchObject({ code: 0 });
  const { pid } = state();
  machine.move(NVM, '.nvm/versions/node/v24.0.0');
  await machine.run(join(bin, 'systemctl'), ['--user', 'restart', 'nod.service'], { PATH: bin });
  expect(state().pid).not.toBe(pid);
  await expect.poll(() => machine.read(`${LAUNCHER}/launch.sh`), { timeout: 20_000 }).toContain('v24.0.0');
  expect(await nod(['service', 'status'])).toMatchObject({ code: 0 });

  machine.remove(`.nvm/versions/node/v24.0.0/${IN_PREFIX}`);
  machine.hideSystem();
  expect(await nod(['service', 'status'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('cannot start again'),
  });
});

test('what the last release wrote is noticed, and replaced', async () => {
  const [machine, fresh] = [newMachine(), newMachine()];
  const words = (agent: string) => [process.execPath, builtNod, 'hook', agent, '--data', '/data'];
  const hooks = (agent: string) =>
    JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: 'command', command: words(agent).join(' ') }] }] } });
  const [node, ...args] = words('codex');
  const released = {
    '.claude/settings.json': hooks('claude'),
    '.codex/hooks.json': hooks('codex'),
    '.codex/config.toml': `[mcp_servers.nod_bridge]\ncommand = "${node}"\nargs = ${JSON.stringify(args)}\n`,
    '.config/opencode/plugins/nod.js': `// Written by "nod connect opencode".\nconst command = ${JSON.stringify(words('opencode'))};\n`,
  };
  for (const [file, text] of Object.entries(released)) writeFileSync(parentMade(machine.at(file)), text);
  expect((await machine.nod(['doctor'])).stdout.match(/an upgrade of either/g)).toHaveLength(3);
  for (const agent of ['claude', 'codex', 'opencode'])
    await Promise.all([machine, fresh].map(({ nod }) => nod(['connect', agent])));
  const bare = (text: string) => text.replace(/\s/g, '');
  expect(SETTINGS.map(machine.read).map(bare)).toEqual(SETTINGS.map(fresh.read).map(bare));
});

// Node is only told that it is on Windows, so these check what is written and what is started.
const AS_WINDOWS = [
  '--import',
  'data:text/javascript,Object.defineProperty(process,"platform",{value:"win32"})',
];

test('on Windows, hooks need no POSIX shell, and Codex gets no bridge', async () => {
  const machine = newMachine(join(tempDir(), 'Ann Lee'));
  const nod = (...args: string[]) => machine.nod(args, {}, [...AS_WINDOWS, builtNod]);
  const script = machine.at(`${LAUNCHER}/launch.cjs`);
  await nod('connect', 'claude', '--data', machine.at('data'));
  const { command, args } = machine.hookIn('.claude/settings.json');
  expect([command, ...args]).toEqual([process.execPath, script, 'hook', 'claude']);
  const input = JSON.stringify({ session_id: 'one', hook_event_name: 'SessionEnd' });
  expect(await machine.run(command, args, {}, input)).toMatchObject({ code: 0, stdout: '' });
  expect((await machine.run(command, [...args, '--help'])).stdout).toContain('Usage: nod hook');
  expect((await nod('connect', 'claude', '--data', machine.at('data'))).stdout).toContain(
    'nothing was changed',
  );
  await nod('connect', 'claude', '--remove');
  expect(machine.read('.claude/settings.json')).not.toContain('hooks');

  expect((await nod('connect', 'codex')).stdout).toContain('can answer only "codex exec"');
  expect(machine.hookIn('.codex/hooks.json').commandWindows).toBe(
    `call "${process.execPath}" "${script}" hook codex`,
  );
  expect(existsSync(machine.at('.codex/config.toml'))).toBe(false);

  const odd = newMachine(join(tempDir(), '100%'));
  const refused = await odd.nod(['connect', 'codex'], {}, [...AS_WINDOWS, builtNod]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('cannot be given %')]);
  expect(existsSync(odd.at('.codex'))).toBe(false);
});

test('on Windows, an agent that npm installed is its batch file, which cmd starts with the words escaped', async () => {
  const { at, run, read } = newMachine(tempDir());
  for (const name of ['bin/agent', 'bin/agent.cmd']) writeFileSync(parentMade(at(name)), '', { mode: 0o755 });
  writeProgram(at('cmd'), 'printf "%s\\n" "$NoDefaultCurrentDirectoryInExePath" "$@" >~/given');
  const input = join(import.meta.dirname, '../../server-push-relay/system/processes.ts');
  const output = { format: 'cjs', entryFileNames: 'processes.cjs' } as const;
  await build({
    configFile: false,
    publicDir: false,
    logLevel: 'silent',
    ssr: { noExternal: true },
    build: { ssr: input, outDir: at(''), emptyOutDir: false, rolldownOptions: { output } },
  });
  writeFileSync(
    at('start.mjs'),
    `Object.defineProperty(process, 'platform', { value: 'win32' });
    const { processes } = await import('./processes.cjs');
    const file = processes.find('agent', ${JSON.stringify(at('bin'))});
    await processes.spawn([file, 'a & b'], { cwd: '/', env: {} }).ended;`,
  );
  expect(await run(process.execPath, [at('start.mjs')], { comspec: at('cmd') })).toMatchObject({
    stderr: '',
  });
  expect(read('given')).toMatch(/^1\n\/d\n.*\/c\n.*agent\.cmd.*"a & b"/s);
});
