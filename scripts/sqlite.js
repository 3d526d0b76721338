// Installs a SQLite for this Node where the one that npm installs does not load, and is silent elsewhere.
// server-push-relay/store/sqlite.ts looks in the same two places.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './run.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const ownFolder = `.sqlite-${process.versions.modules}`;
const own = `${ownFolder}/node_modules/better-sqlite3`;

/** It brings its binaries, for 64-bit systems. Before Node-API 10, which came in Node 22.14, loading one crashes. */
const current = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).optionalDependencies[
  'better-sqlite3'
];
const suitsCurrent = Number(process.versions.napi) >= 10;
/** It fetches a binary or compiles one. Later releases publish none for Node 20, and this one supports Node up to 25. */
const older = Number.parseInt(process.versions.node, 10) < 26 ? '12.9.0' : '12.11.1';

const NO_BINARY = `
No prebuilt SQLite could be fetched for Node ${process.version}, and none could be compiled. Do one of these, and try again:
  - Use Node 22.14 or later, which needs neither on a current 64-bit system: https://nodejs.org
  - Let this machine reach github.com, which has the prebuilt one.
  - Install a C++ compiler, make and Python: "apt install build-essential python3", or "xcode-select --install".`;

/**
 * In a child process, as Windows locks a loaded add-on.
 * @param {string} name
 */
const loads = (name) =>
  spawnSync(process.execPath, ['-e', `require('${name}')(':memory:')`], { cwd: root }).status === 0;

/**
 * @param {string} version
 * @param {string} [advice]
 */
function install(version, advice) {
  const cwd = join(root, 'node_modules', ownFolder);
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  const manifest = { dependencies: { 'better-sqlite3': version }, allowScripts: { 'better-sqlite3': true } };
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest));
  const scripts = version === current ? '--ignore-scripts' : '--ignore-scripts=false';
  const command = `npm install --prefix . --no-audit --no-fund ${scripts}`;
  run(`Installing SQLite for Node ${process.version}`, command, { cwd, advice });
  return loads(own);
}

const isReady = () => loads(own) || (suitsCurrent && loads('better-sqlite3'));
// npm sets this in the clone that it packs for a git URL, and runs this script again in the installed copy.
const isThrowaway = !!process.env._PACOTE_NO_PREPARE_;

// npm leaves the current one out under an older Node, so it is missing after a switch to a newer.
if (!isThrowaway && !isReady() && !(suitsCurrent && install(current))) {
  console.error('If SQLite has to be compiled, this takes a minute or two.');
  install(older, NO_BINARY);
}
