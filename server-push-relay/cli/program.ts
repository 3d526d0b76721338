import { Command, CommanderError } from 'commander';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { FieldProblem } from '#protocol/fields.ts';
import { visibleLine } from '#protocol/text.ts';
import { description, version } from '../../package.json';
import { agentCommand } from './commands/agent.ts';
import { askCommand } from './commands/ask.ts';
import { backupCommand, restoreCommand } from './commands/backup.ts';
import { boxCommand } from './commands/box.ts';
import { connectCommand, hookCommand, mcpCommand } from './commands/connect.ts';
import { devicesCommand } from './commands/devices.ts';
import { doctorCommand } from './commands/doctor.ts';
import { logCommand } from './commands/log.ts';
import { notifyCommand, runAndNotifyCommand } from './commands/notify.ts';
import { pairCommand } from './commands/pair.ts';
import { passkeyCommand } from './commands/passkey.ts';
import { serveCommand } from './commands/serve.ts';
import { serviceCommand } from './commands/service.ts';
import { spendCommand } from './commands/spend.ts';
import { limitsCommand, taskCommand } from './commands/task.ts';
import { addExamples } from './examples.ts';
import { aimAt, spelled } from './spelling.ts';
import { asksOnlyAboutNod, asksOnlyForVersion } from './words.ts';

/** The fields that are not spelled like the flag that sets them. */
const flagNames: Record<string, string> = {
  choices: 'choice',
  payee: 'to',
  purpose: 'for',
  timeoutSeconds: 'timeout',
  user: 'toleUser',
};

/** The message of an error, with a field that the relay refused named by the flag that `command` sets it with. */
function complaint(error: unknown, command?: Command): string {
  const { fields = [] }: { fields?: FieldProblem[] } = error instanceof NodError ? error.extra : {};
  const sentences = fields.flatMap(({ field, problem }) => {
    const name = field.replace(/\.\d+$/, '');
    const option = command?.options.find((option) => option.attributeName() === (flagNames[name] ?? name));
    return option ? `${option.long} ${problem}.` : [];
  });
  return sentences.join(' ') || messageOf(error);
}

/** Exit 1 means "denied", so no error may use it. */
const ERROR_EXIT = 2;

const args = process.argv.slice(2);
let running: Command | undefined;

function fail(error: unknown) {
  if (!(error instanceof CommanderError))
    console.error(`nod: ${visibleLine(spelled(complaint(error, running)))}`);
  else if (error.exitCode === 0) {
    if (asksOnlyAboutNod(program, args)) process.exit(0);
    const shown = error.code === 'commander.version' ? 'the version' : 'help';
    console.error(`nod: One of the arguments asks for ${shown}, so nothing else was done.`);
  }
  process.exit(ERROR_EXIT);
}

function throwInsteadOfExit(command: Command) {
  command.exitOverride().commands.forEach(throwInsteadOfExit);
}

// Positional, so that nothing after a command's name, such as "--for -VAT", is taken for the program's own -V.
const program = new Command('nod').description(description).version(version).enablePositionalOptions();
program.hook('preAction', (_program, command) => {
  running = command;
  aimAt(command.opts().data);
});
const serve = serveCommand(new URL('../app/', import.meta.url));
for (const command of [
  serve,
  pairCommand(),
  serviceCommand(serve),
  connectCommand(),
  askCommand(),
  notifyCommand(),
  runAndNotifyCommand(),
  spendCommand(),
  taskCommand(),
  agentCommand(),
  limitsCommand(),
  boxCommand(),
  devicesCommand(),
  passkeyCommand(),
  logCommand(),
  backupCommand(),
  restoreCommand(),
  doctorCommand(),
  hookCommand(),
  mcpCommand(),
]) {
  program.addCommand(command);
}
addExamples(program);
throwInsteadOfExit(program);

process.on('uncaughtException', fail);
program.parseAsync(asksOnlyForVersion(program, args) ? ['--version'] : args, { from: 'user' }).catch(fail);
