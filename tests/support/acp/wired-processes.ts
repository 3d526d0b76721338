import { PassThrough } from 'node:stream';
import { processes as realProcesses } from '../../../server-push-relay/system/processes.ts';

export const WIRED_BIN = '/wired/bin';

/**
 * Stands in for `World.processes`. A program in `programs` runs in this process, as a function of its
 * `{args, cwd, env, input, output, errors, exit, signal}`. Any other is a real one, given by its absolute path.
 */
export function wiredProcesses() {
  const programs = new Map<string, (io) => void>();
  /** Every wired child so far, with `running`, `exit(code)` and a `started()` to replace. */
  const children = [];
  return {
    programs,
    children,
    running: () => children.filter(({ running }) => running),
    find: (program: string) =>
      programs.has(program) ? `${WIRED_BIN}/${program}` : realProcesses.find(program, ''),
    spawn([file, ...args]: string[], options) {
      if (!file.startsWith(WIRED_BIN)) return realProcesses.spawn([file, ...args], options);
      const [input, output, errors] = [new PassThrough(), new PassThrough(), new PassThrough()];
      const stopping = new AbortController();
      let report: (how: string) => void;
      const ended = new Promise<string>((resolve) => (report = resolve));
      const end = (how: string) => {
        if (!child.running) return;
        child.running = false;
        stopping.abort();
        for (const stream of [input, output, errors]) stream.on('error', () => {}).end();
        report(how);
      };
      const exit = (code: number) => end(`exited with code ${code}`);
      const child = {
        args,
        ...options,
        input,
        output,
        errors,
        exit,
        signal: stopping.signal,
        running: true,
        started: () => [],
      };
      children.push(child);
      const program = programs.get(file.slice(WIRED_BIN.length + 1));
      if (program) program(child);
      else end('could not be started (ENOENT)');
      return {
        write: (text) => void input.write(text),
        output,
        errors,
        ended,
        started: () => child.started(),
        stop: () => end('was ended by SIGTERM'),
      };
    },
  };
}
