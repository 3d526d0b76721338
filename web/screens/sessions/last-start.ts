import { withStorage } from '../../state/local-storage.ts';

const BOX_KEY = 'nod-last-box';
const folderKey = (boxId: string) => `nod-last-folder/${boxId}`;

export const lastBox = () => withStorage((storage) => storage.getItem(BOX_KEY));

export const lastFolder = (boxId: string) =>
  withStorage((storage) => storage.getItem(folderKey(boxId))) ?? '';

/** A mode is not remembered, so that each session that does not ask was chosen to be one. */
export const rememberStart = (boxId: string, folder: string) =>
  withStorage((storage) => {
    storage.setItem(BOX_KEY, boxId);
    storage.setItem(folderKey(boxId), folder);
  });
