import { hash } from 'node:crypto';
import { PassThrough } from 'node:stream';

const BEAT_MS = 25_000;

/** The hash-chained event log, and the streams that follow it. */
export function createLog(clock) {
  const lines: { event; text: string }[] = [];
  const followers = new Set<{ stream: PassThrough; task?: string; silent: boolean }>();

  function deliver({ stream, task, silent }, { event, text }) {
    if (!silent && (!task || event.task === task)) stream.write(`id: ${event.seq}\ndata: ${text}\n\n`);
  }

  function dropStreams() {
    for (const { stream } of followers) stream.destroy(new Error('socket hang up'));
    followers.clear();
  }

  return {
    dropStreams,
    openStreams: () => followers.size,
    /** The streams that are open now carry nothing more, not even beats. New ones work. */
    goSilent() {
      for (const follower of followers) follower.silent = true;
    },
    events: (after = 0, task?: string) =>
      lines.slice(after).flatMap(({ event }) => (!task || event.task === task ? event : [])),

    /** `garble` changes the line that streams carry. */
    append(fields, garble = (text: string) => text) {
      const last = lines.at(-1);
      const prev = last ? hash('sha256', last.text) : '0'.repeat(64);
      const at = new Date(clock.now()).toISOString();
      const text = JSON.stringify({ seq: lines.length + 1, at, ...fields, prev });
      const line = { event: JSON.parse(text), text: garble(text) };
      lines.push(line);
      for (const follower of followers) deliver(follower, line);
      return line.event;
    },

    follow(after: number, task?: string) {
      const follower = { stream: new PassThrough({ encoding: 'utf8' }), task, silent: false };
      const beat = () => {
        if (!follower.silent) follower.stream.write(': beat\n\n');
        stopBeating = clock.after(BEAT_MS, beat);
      };
      let stopBeating = clock.after(BEAT_MS, beat);
      follower.stream.on('error', () => {});
      follower.stream.on('close', () => {
        stopBeating();
        followers.delete(follower);
      });
      for (const line of lines.slice(after)) deliver(follower, line);
      followers.add(follower);
      return follower.stream;
    },
  };
}
