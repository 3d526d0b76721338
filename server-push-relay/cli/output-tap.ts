import { type ChildProcess, execFileSync } from 'node:child_process';
import { closeSync, constants, fstatSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const KEPT_CHARS = 8_000;
const KEPT_LINES = 20;
const LINGER_MS = 100;

/** Output and errors that go to one place share a pipe, which keeps their order. */
function targets() {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  return out.dev === err.dev && out.ino === err.ino ? [process.stdout] : [process.stdout, process.stderr];
}

/** What Node calls a pipe is a socket, on which Linux fails a script's `echo >/dev/stderr`. Undefined for Node's. */
function realPipes() {
  if (process.platform !== 'linux') return undefined;
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'nod-run-'));
    const prefix = join(folder, 'fd');
    const files = targets().map((target) => ({ target, file: `${prefix}${target.fd}` }));
    execFileSync(
      'mkfifo',
      files.map(({ file }) => file),
      { stdio: 'ignore' },
    );
    return files.map(({ target, file }) => ({
      target,
      read: openSync(file, constants.O_RDONLY | constants.O_NONBLOCK),
      write: openSync(file, constants.O_WRONLY),
    }));
  } catch {
    // A bare container may have no mkfifo, or nowhere to write.
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
}

/** Passes a command's output on as it comes, byte for byte, and keeps the end of it. */
export class OutputTap {
  readonly #pipes = realPipes();
  readonly stdio = [0, -1].map((index) => this.#pipes?.at(index)?.write ?? ('pipe' as const));
  readonly #sources: Readable[] = [];
  #end = '';
  #wasHeldUp = false;

  listen(child: ChildProcess) {
    if (child.stdout) this.#pass(child.stdout, process.stdout);
    if (child.stderr) this.#pass(child.stderr, process.stderr);
    for (const { read, write, target } of this.#pipes ?? []) {
      closeSync(write);
      this.#pass(new Socket({ fd: read, writable: false }), target);
    }
  }

  /** Call once the command has ended. What it left running may hold the pipes open, and is not waited for. */
  async lastLines(): Promise<string> {
    while (this.#sources.some((source) => !source.destroyed)) {
      this.#wasHeldUp = this.#sources.some((source) => !source.destroyed && source.isPaused());
      await sleep(LINGER_MS);
      await nextTurn();
      if (!this.#wasHeldUp) for (const source of this.#sources) source.destroy();
    }
    const lines = this.#end.trimEnd().split('\n').slice(-KEPT_LINES);
    // A progress bar writes over its own line.
    return lines.map((line) => line.split('\r').findLast(Boolean) ?? '').join('\n');
  }

  #pass(source: Readable, target: Writable) {
    this.#sources.push(source);
    const decoder = new TextDecoder();
    source.on('data', (chunk: Buffer) => {
      this.#end = (this.#end + decoder.decode(chunk, { stream: true })).slice(-KEPT_CHARS);
    });
    source.on('pause', () => {
      this.#wasHeldUp = true;
    });
    // As in "nod run -- yes | head": the command finds its own output closed.
    target.on('error', () => source.destroy());
    source.pipe(target, { end: false });
  }
}
