// Makes a checkout ready to run, and is silent when it already is. It runs before any package is installed.
import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { fail, run } from './run.js';

const BUILD_STAMP = 'node_modules/.nod-build';
const SOURCE = /^(server-push-relay|sw|web|public|index\.html|(package|tsconfig).*\.json|vite\..*ts)$/;

function checkNode() {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  // The releases that Vite runs on.
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  fail(`Nod needs Node 20.19+ or 22.12+, and this is ${process.version}. Get one from https://nodejs.org.`);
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
    // Which optional packages are there depends on the system and on Node.
    if (path === '' || wanted.optional) return true;
    return found?.version === wanted.version && found?.integrity === wanted.integrity;
  });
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

/**
 * To install a git URL, npm runs another npm in a clone. Before npm 12 that one inherits --global, so it installs no
 * packages, and puts a link to the doomed clone where the first is about to unpack Nod (npm/cli#6984).
 */
function undoLinkToClone() {
  const { _PACOTE_NO_PREPARE_: inClone, npm_config_global_prefix: prefix } = process.env;
  if (!inClone || !prefix) return;
  const link = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules/nod-approvals');
  if (!existsSync(link) || !lstatSync(link).isSymbolicLink() || realpathSync(link) !== process.cwd()) return;
  unlinkSync(link);
  mkdirSync(link);
}

// No package needs its script, and with one npm would start node-gyp for a SQLite that is already built.
const install = () =>
  run('Installing packages', 'npm ci --include=dev --ignore-scripts --no-audit --no-fund');

checkNode();
process.chdir(fileURLToPath(new URL('..', import.meta.url)));
// With --build, npm itself is the caller, at the end of an install or before packing.
if (process.argv.includes('--build')) {
  undoLinkToClone();
  if (!existsSync('node_modules')) install();
  // An install with --omit=dev has nothing to build with.
  if (existsSync('node_modules/vite')) buildIfStale();
} else {
  if (!packagesAreCurrent()) install();
  await import('./sqlite.js');
  buildIfStale();
}
