import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** Reads a growing file of JSON lines. One that is not there yet is empty. */
export class Tail {
  readonly #file: string;
  readonly #lastBytes: number;
  #offset: number | undefined;

  /** The first read goes back `lastBytes` at most. */
  constructor(file: string, lastBytes: number) {
    this.#file = file;
    this.#lastBytes = lastBytes;
  }

  /** The whole lines since the last read, without those that cannot be parsed. */
  read(): unknown[] {
    const added = this.#added();
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1);
    this.#offset = (this.#offset ?? 0) + whole.length;
    return whole
      .toString()
      .split('\n')
      .flatMap((line) => {
        try {
          return line ? [JSON.parse(line)] : [];
        } catch {
          return [];
        }
      });
  }

  #added(): Buffer {
    let file: number | undefined;
    try {
      file = openSync(this.#file, 'r');
      const { size } = fstatSync(file);
      this.#offset = Math.min(size, this.#offset ?? Math.max(0, size - this.#lastBytes));
      const buffer = Buffer.allocUnsafe(size - this.#offset);
      return buffer.subarray(0, readSync(file, buffer, 0, buffer.length, this.#offset));
    } catch {
      return Buffer.alloc(0);
    } finally {
      if (file !== undefined) closeSync(file);
    }
  }
}
