// The scripted agent as a real process: program.ts MANNER [FILE], where FILE keeps its sessions.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { scriptedAgent } from './scripted-agent.ts';

const [like, file] = process.argv.slice(2);
const sessions = file && existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
const saved = () => file && writeFileSync(file, JSON.stringify(sessions));
const { stdin: input, stdout: output, stderr: errors, env, exit } = process;

scriptedAgent(like, { sessions, saved }).run({
  input,
  output,
  errors,
  env,
  exit,
  signal: new AbortController().signal,
});
