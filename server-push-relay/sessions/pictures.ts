import { NodError } from '#protocol/errors.ts';
import { limits } from '#protocol/limits.ts';
import type { Image } from '#protocol/session.ts';
import type { Store } from '../store/store.ts';
import { newId } from '../system/secrets.ts';
import { attempt, type World } from '../system/world.ts';
import type { SessionRef } from './directory.ts';

/** The pictures that were sent with prompts. Each goes with its session, and the oldest make room for new ones. */
export class Pictures {
  readonly #store: Store;
  readonly #world: World;

  constructor(store: Store, world: World) {
    this.#store = store;
    this.#world = world;
  }

  /** Gives their ids. A disk with no room for a picture may still have it for the prompt, so this never throws. */
  keep({ boxId, id: sessionId }: SessionRef, images: Image[]): string[] {
    const rows = images.map(({ mimeType, data }) => ({
      ...{ id: newId(), boxId, sessionId, mimeType },
      data: Buffer.from(data, 'base64'),
    }));
    if (rows.length > 0)
      attempt(this.#world, 'keep a picture', () =>
        this.#store.transaction(() => {
          for (const row of rows) this.#store.put('pictures', 'id', row);
          this.#store.run(
            `DELETE FROM pictures WHERE rowid IN (SELECT rowid FROM
              (SELECT rowid, sum(length(data)) OVER (ORDER BY rowid DESC) AS bytes FROM pictures) WHERE bytes > ?)`,
            limits.storedImageBytes,
          );
        }),
      );
    return rows.map(({ id }) => id);
  }

  read({ boxId, id: sessionId }: SessionRef, id: string): Image {
    const row = this.#store.get<Pick<Image, 'mimeType'> & { data: Buffer }>(
      'SELECT mimeType, data FROM pictures WHERE id = ? AND boxId = ? AND sessionId = ?',
      id,
      boxId,
      sessionId,
    );
    if (!row) throw new NodError('not_found', 'That picture is no longer kept.');
    return { mimeType: row.mimeType, data: row.data.toString('base64') };
  }
}
