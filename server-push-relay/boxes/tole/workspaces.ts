import { existsSync } from 'node:fs';
import type { Risk } from '#protocol/approval.ts';
import type { Described } from '../acts/call.ts';
import { holdsHome } from '../acts/files.ts';
import { risksOnDisk } from '../acts/reached.ts';
import type { Records } from './records.ts';
import type { Row } from './rows.ts';

/** Adds to a row what only its workspace can tell: tole knows nothing of hooks, links or homes. */
export class Workspaces {
  readonly #records: Records;
  /** Looked up once for as long as tole lists the row, so that its card stays the same. */
  readonly #risks = new Map<string, Risk[]>();

  constructor(records: Records) {
    this.#records = records;
  }

  keepOnly(rows: Row[]) {
    const listed = new Set(rows.map(({ remoteId }) => remoteId));
    for (const remoteId of this.#risks.keys()) if (!listed.has(remoteId)) this.#risks.delete(remoteId);
  }

  describe({ remoteId, sessionId, content, act }: Row): Described {
    const folder = (sessionId && this.#records.folderOf(sessionId)) || undefined;
    const allowed = folder && holdsHome(folder) ? undefined : act;
    if (act?.kind !== 'edit') return { content, act: allowed, folder };
    // Unchecked, any file could be a hook.
    if (!folder || !existsSync(folder)) return { content, folder };
    const found = this.#risks.get(remoteId) ?? risksOnDisk(act.paths, folder);
    this.#risks.set(remoteId, found);
    return {
      content: { ...content, risks: [...new Set([...content.risks, ...found])] },
      act: allowed,
      folder,
    };
  }
}
