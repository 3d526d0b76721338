// What the set-up scripts share. They run before any package is installed.
import { spawnSync } from 'node:child_process';

/** @param {string} message */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/** An npm that runs a script passes on its own flags. These would aim another npm elsewhere, or stop it. */
const OUTER_FLAGS = /^npm_config_(global|location|dry_run|allow_scripts|ignore_scripts)$/i;

/**
 * @param {string} purpose
 * @param {string} command
 * @param {{cwd?: string, advice?: string}} [options]
 */
export function run(purpose, command, { cwd, advice = `See the output of \`${command}\` above.` } = {}) {
  console.error(`${purpose}…`);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER_FLAGS.test(name)));
  // On Windows npm is a batch file, which only a shell can start. Stdout stays free for the relay's output.
  const { status } = spawnSync(command, { shell: true, cwd, env, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${purpose} failed. ${advice}`);
}
