import type { AskerInfo as Who } from '#protocol/approval.ts';
import { exactLabel, label } from '../text/words.ts';

/** Folders differ at their end. */
export function endOf(folder: string, chars: number) {
  const letters = [...folder];
  if (letters.length <= chars) return exactLabel(folder, Infinity);
  const end = letters.slice(-chars).join('');
  return `…${exactLabel(end.replace(/^[^/\\]+(?=[/\\].)/, ''), Infinity)}`;
}

/** Only the name is vouched for by the relay, so only the name is bold. */
export function Asker({ asker: { name, host, folder }, folderChars }: { asker: Who; folderChars: number }) {
  return (
    <span>
      <b>
        <bdi>{label(name, 60)}</bdi>
      </b>
      {host && ' on '}
      {host && <bdi>{exactLabel(host, 40)}</bdi>}
      {folder && ' in '}
      {folder && <bdi dir="ltr">{endOf(folder, folderChars)}</bdi>}
    </span>
  );
}
