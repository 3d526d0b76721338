import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterTest } from './cleanup.ts';
import { runNod } from './relay-process.ts';
import { tempDir } from './temp.ts';

const STAND_IN = join(import.meta.dirname, 'service-manager.cjs');
const programs = { systemd: ['systemctl', 'loginctl'], launchd: ['launchctl'], neither: [] };
const files = {
  systemd: '.config/systemd/user/nod.service',
  launchd: 'Library/LaunchAgents/nod.relay.plist',
};

/** An empty home whose PATH has stand-ins for one system's service manager, and never the real one. */
export function machineWith(kind: keyof typeof programs, quirks: object = {}) {
  const [home, bin] = [tempDir(), tempDir()];
  const stateFile = join(bin, 'state.json');
  const state = () => JSON.parse(readFileSync(stateFile, 'utf8'));
  const change = (changes: object) => writeFileSync(stateFile, JSON.stringify({ ...state(), ...changes }));
  writeFileSync(stateFile, JSON.stringify({ path: process.env.PATH, ...quirks }));
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const program of programs[kind]) {
    const text = `#!/usr/bin/env node\nrequire(${JSON.stringify(STAND_IN)})('${program}', __dirname);\n`;
    writeFileSync(join(bin, program), text, { mode: 0o755 });
  }
  afterTest(() => {
    try {
      if (state().pid) process.kill(state().pid, 'SIGKILL');
    } catch {
      // It had already ended.
    }
  });
  const log = join(bin, 'log');
  return {
    home,
    bin,
    file: join(home, files[kind] ?? ''),
    state,
    change,
    log: () => (existsSync(log) ? readFileSync(log, 'utf8') : ''),
    nod: (args: string[], env = {}, options = {}) =>
      runNod(args, { env: { HOME: home, PATH: bin, INIT_CWD: '', ...env }, cwd: home, ...options }),
  };
}
