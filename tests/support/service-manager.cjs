// Stands in for systemctl, loginctl and launchctl. It really runs what the unit or plist says, with no other
// environment than a service gets. It does not restart a job that ends.
const { execFileSync, spawn } = require('node:child_process');
const { existsSync, openSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const PLIST_AS_JSON =
  'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';

function readUnit(file) {
  const lines = readFileSync(file, 'utf8').split('\n');
  const words = (key) =>
    lines
      .filter((line) => line.startsWith(`${key}=`))
      .flatMap((line) => line.slice(key.length + 1).match(/"(\\.|[^"\\])*"|\S+/g))
      .map((word) => word.replace(/^"|"$/g, '').replace(/\\(.)/g, '$1'))
      .map((word) => word.replace(/%(.)/g, (_, next) => (next === '%' ? '%' : 'SPECIFIER')));
  const expanded = (word) => word.replace(/\$\$|\$\{\w+\}/g, (found) => (found === '$$' ? '$' : ''));
  return {
    command: words('ExecStart').map(expanded),
    env: Object.fromEntries(words('Environment').map((pair) => pair.split(/=(.*)/s, 2))),
  };
}

module.exports = async (program, folder) => {
  const stateFile = join(folder, 'state.json');
  const state = JSON.parse(readFileSync(stateFile, 'utf8'));
  const [verb, ...args] = process.argv.slice(2).filter((word) => !word.startsWith('--'));
  const refuse = (message, status = 1) => {
    console.error(message);
    process.exit(status);
  };
  function isRunning() {
    try {
      const status = execFileSync('ps', ['-o', 'stat=', '-p', `${state.pid}`], {
        env: { PATH: state.path },
        stdio: 'pipe',
      });
      return !status.includes('Z');
    } catch {
      return false;
    }
  }
  async function stop() {
    if (isRunning()) process.kill(state.pid, 'SIGTERM');
    while (isRunning()) await sleep(50);
    state.pid = undefined;
  }
  function start({ command: [file, ...words], env }) {
    const log = openSync(join(folder, 'log'), 'a');
    const { HOME } = process.env;
    const child = spawn(file, words, { cwd: '/', env: { HOME, ...env }, stdio: ['ignore', log, log] });
    child.unref();
    Object.assign(state, { pid: child.pid, command: [file, ...words], env });
  }

  const verbs = {
    systemctl: {
      show() {
        console.log(`SubState=${isRunning() ? 'running' : 'dead'}\nFragmentPath=${state.source ?? ''}`);
        console.log(`UnitFileState=${state.isEnabled ? 'enabled' : 'disabled'}`);
      },
      enable: () => Object.assign(state, { source: args[0], isEnabled: true }),
      disable() {
        if (!existsSync(state.source))
          refuse('Failed to disable unit: Unit file nod.service does not exist.');
        state.isEnabled = false;
      },
      restart: () => stop().then(() => start(readUnit(state.source))),
      stop,
      'daemon-reload': () => existsSync(state.source) || delete state.source,
    },
    loginctl: {
      'show-user': () => console.log(`Linger=${state.lingers ? 'yes' : 'no'}`),
      'enable-linger'() {
        if (state.needsSudo) refuse('Could not enable linger: Access denied');
        state.lingers = true;
      },
    },
    launchctl: {
      'print-disabled': () =>
        console.log(`\t"nod.relay" => ${state.isEnabled === false ? 'disabled' : 'enabled'}`),
      print() {
        if (!state.source) refuse('Could not find service "nod.relay" in domain for user', 113);
        console.log(`\tpath = ${state.source}\n${isRunning() ? `\tpid = ${state.pid}` : ''}`);
      },
      enable: () => Object.assign(state, { isEnabled: true }),
      bootstrap() {
        if (state.source || state.isEnabled === false) refuse('Bootstrap failed: 5: Input/output error', 5);
        const input = readFileSync(args[1]);
        const job = JSON.parse(
          execFileSync('python3', ['-c', PLIST_AS_JSON], { input, env: { PATH: state.path } }),
        );
        Object.assign(state, { source: args[1], job });
        start({ command: job.ProgramArguments, env: job.EnvironmentVariables });
      },
      bootout: () => stop().then(() => delete state.source),
    },
  };

  if (state.hasNoSession) refuse('Failed to connect to bus: No medium found');
  if (program === 'systemctl' && !process.argv.includes('--user')) refuse('Access denied');
  await verbs[program][verb]();
  writeFileSync(stateFile, JSON.stringify(state));
};
