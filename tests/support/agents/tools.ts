import { join } from 'node:path';
import type { Act } from './script.ts';
import type { Call } from './wires.ts';

const call = (name: string, input: Call['input']): Call => ({ name, input });

const question = ({ question, options }: Extract<Act, { does: 'ask' }>) => ({
  question,
  header: 'Choice',
  options: options.map((label) => ({ label, description: `Take ${label}` })),
});

const patch = (...lines: string[]) =>
  call('apply_patch', ['*** Begin Patch', ...lines, '*** End Patch'].join('\n'));

const escalated = (cmd: string) =>
  call('exec_command', { cmd, sandbox_permissions: 'require_escalated', justification: 'As asked' });

const working =
  (run: (command: string) => Call) =>
  ({ steps }: Extract<Act, { does: 'work' }>) =>
    steps.flatMap(({ words, commands }) => {
      const [first, ...alongside] = commands.map(run);
      return [{ ...first, words, alongside }, ...alongside];
    });

/** Each agent's own tools for an act. An act that is left out is one that it has no tool for. */
const byAct = {
  tole: {
    write: ({ path, content }) => [call('write_file', { path, content })],
    run: ({ command }) => [call('run_command', { command })],
  },
  claude: {
    write: ({ content }, file_path) => [call('Write', { file_path, content })],
    edit: ({ from, to }, file_path) => [
      call('Read', { file_path }),
      call('Edit', { file_path, old_string: from, new_string: to }),
    ],
    run: ({ command }) => [call('Bash', { command })],
    work: working((command) => call('Bash', { command, description: 'Do a step' })),
    ask: (act) => [call('AskUserQuestion', { questions: [{ ...question(act), multiSelect: false }] })],
  },
  codex: {
    write: ({ path, content }) => [patch(`*** Add File: ${path}`, `+${content.trimEnd()}`)],
    edit: ({ path, from, to }) => [patch(`*** Update File: ${path}`, '@@', `-${from}`, `+${to}`)],
    run: ({ command }) => [escalated(command)],
    work: working(escalated),
    ask: (act) => [call('request_user_input', { questions: [{ ...question(act), id: 'choice' }] })],
  },
  gemini: {
    write: ({ content }, file_path) => [call('write_file', { file_path, content })],
    edit: ({ from, to }, file_path) => [
      call('replace', { file_path, instruction: 'As asked', old_string: from, new_string: to }),
    ],
    run: ({ command }) => [call('run_shell_command', { command })],
  },
  opencode: {
    write: ({ content }, filePath) => [call('write', { filePath, content })],
    edit: ({ from, to }, filePath) => [
      call('read', { filePath }),
      call('edit', { filePath, oldString: from, newString: to }),
    ],
    run: ({ command }) => [call('bash', { command, description: 'As asked' })],
    work: working((command) => call('bash', { command, description: 'Do a step' })),
    ask: (act) => [call('question', { questions: [question(act)] })],
  },
  'opencode-2': {
    run: ({ command }) => [call('shell', { command })],
    work: working((command) => call('shell', { command })),
    ask: (act) => [call('question', { questions: [question(act)] })],
  },
};

/** The calls, in order, with which an agent does an act. */
export function callsFor(agent: keyof typeof byAct, act: Act, workspace: string): Call[] {
  if (act.does === 'call') return [call(act.name, act.input)];
  return byAct[agent][act.does](act, 'path' in act ? join(workspace, act.path) : undefined);
}
