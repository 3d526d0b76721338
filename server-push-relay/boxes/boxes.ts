import { EventEmitter } from 'node:events';
import type { AskReport, Box, BoxSession } from './box.ts';

interface BoxesEvents {
  asks: [Box, AskReport];
  sessions: [Box, BoxSession[]];
  info: [Box];
}

/** The running boxes, with their events in one place. */
export class Boxes extends EventEmitter<BoxesEvents> {
  readonly #boxes = new Map<string, Box>();

  get(id: string): Box | undefined {
    return this.#boxes.get(id);
  }

  all(): Box[] {
    return [...this.#boxes.values()];
  }

  add(box: Box) {
    this.#boxes.set(box.id, box);
    box.on('asks', (report) => this.emit('asks', box, report));
    box.on('sessions', (sessions) => this.emit('sessions', box, sessions));
    box.on('info', () => this.emit('info', box));
    this.emit('info', box);
    box.start();
  }

  stop() {
    for (const box of this.#boxes.values()) {
      box.removeAllListeners();
      box.stop();
    }
  }
}
