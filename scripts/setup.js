// Makes a checkout ready to run, and is silent when it already is. It runs before any package is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const BUILD_STAMP = 'node_modules/.nod-build';
const SOURCE = /^(server-push-relay|sw|web|public|index\.html|(package|tsconfig).*\.json|vite\..*ts)$/;

/** @param {string} message */
function fail(message) {
  console.error(message);
  process.exit(1);
}

function checkNode() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  // The releases that Vite runs on.
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  fail(`Nod needs Node 20.19+ or 22.12+, and this is ${process.version}. Get one from https://nodejs.org.`);
}

/**
 * @param {string} purpose
 * @param {string} command
 */
function run(purpose, command) {
  console.error(`${purpose}…`);
  // On Windows npm is a batch file, which only a shell can start. Stdout stays free for the relay's output.
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${purpose} failed: see the output of \`${command}\` above.`);
}

/**
 * @param {string} lockfile
 * @returns {Record<string, {version?: string, integrity?: string, optional?: boolean}>}
 */
const packagesIn = (lockfile) => JSON.parse(readFileSync(lockfile, 'utf8')).packages;

/** npm records what it installed, so packages from a plain `npm install` are not installed a second time. */
function packagesAreCurrent() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn('package-lock.json')).every(([path, wanted]) => {
    const found = installed[path];
    if (!found) return path === '' || wanted.optional;
    return found.version === wanted.version && found.integrity === wanted.integrity;
  });
}

/** False after a switch to a Node with another ABI. In a child process, as Windows locks a loaded add-on. */
function sqliteLoads() {
  return spawnSync(process.execPath, ['-e', "require('better-sqlite3')(':memory:')"]).status === 0;
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

/** @param {string[]} paths */
function fingerprint(paths) {
  const hash = createHash('sha256');
  for (const file of paths.flatMap(filesUnder).sort()) hash.update(`\0${file}\0`).update(readFileSync(file));
  return hash.digest('hex');
}

function buildIfStale() {
  const sources = fingerprint(readdirSync('.').filter((name) => SOURCE.test(name)));
  // The output counts too: it may have been deleted, or built by hand from another branch.
  const stamp = () => `${sources} ${fingerprint(['dist'])}`;
  if (existsSync(BUILD_STAMP) && readFileSync(BUILD_STAMP, 'utf8') === stamp()) return;
  run('Building Nod', 'npm run build');
  writeFileSync(BUILD_STAMP, stamp());
}

checkNode();
process.chdir(fileURLToPath(new URL('..', import.meta.url)));
// With --build, npm itself is the caller, at the end of an install or before packing.
const buildOnly = process.argv.includes('--build');
if (!buildOnly && !packagesAreCurrent()) {
  run(
    'Installing packages (a few minutes if SQLite must compile)',
    'npm ci --include=dev --no-audit --no-fund',
  );
}
if (!buildOnly && !sqliteLoads())
  run(`Rebuilding SQLite for Node ${process.version}`, 'npm rebuild better-sqlite3');
// An install with --omit=dev has nothing to build with.
if (!buildOnly || existsSync('node_modules/vite')) buildIfStale();
