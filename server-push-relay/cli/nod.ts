#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { messageOf } from '../protocol/errors.ts';
import { visibleLine } from '../protocol/text.ts';
import { agentCommand } from './commands/agent.ts';
import { askCommand } from './commands/ask.ts';
import { backupCommand } from './commands/backup.ts';
import { boxCommand } from './commands/box.ts';
import { devicesCommand } from './commands/devices.ts';
import { doctorCommand } from './commands/doctor.ts';
import { limitsCommand } from './commands/limits.ts';
import { logCommand } from './commands/log.ts';
import { pairCommand } from './commands/pair.ts';
import { passkeyCommand } from './commands/passkey.ts';
import { serveCommand } from './commands/serve.ts';
import { spendCommand } from './commands/spend.ts';
import { taskCommand } from './commands/task.ts';
import { addExamples } from './examples.ts';

/** Exit 1 means "denied", so no error may use it. */
const ERROR_EXIT = 2;

function fail(error: unknown) {
  if (!(error instanceof CommanderError)) console.error(`nod: ${visibleLine(messageOf(error))}`);
  process.exit(error instanceof CommanderError && error.exitCode === 0 ? 0 : ERROR_EXIT);
}

function throwInsteadOfExit(command: Command) {
  command.exitOverride().commands.forEach(throwInsteadOfExit);
}

const program = new Command('nod').description(description).version(version);
for (const command of [
  serveCommand(new URL('../app/', import.meta.url)),
  pairCommand(),
  askCommand(),
  spendCommand(),
  taskCommand(),
  agentCommand(),
  limitsCommand(),
  boxCommand(),
  devicesCommand(),
  passkeyCommand(),
  logCommand(),
  backupCommand(),
  doctorCommand(),
]) {
  program.addCommand(command);
}
addExamples(program);
throwInsteadOfExit(program);

// A variable that is set but blank, as in a unit file's "NOD_URL=", means not set.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith('NOD_') && !value?.trim()) delete process.env[name];
}
process.on('uncaughtException', fail);
program.parseAsync().catch(fail);
