import { NodError } from '#protocol/errors.ts';
import { nameKey } from '#protocol/names.ts';

/** The one item that a person means by this id or name. */
export function pick<Item extends { id: string; name: string }>(
  items: Item[],
  typed: string,
  noun: string,
): Item {
  const wanted = nameKey(typed);
  const byId = items.find(({ id }) => nameKey(id) === wanted);
  const [match, another] = byId ? [byId] : items.filter(({ name }) => nameKey(name) === wanted);
  if (!match) throw new NodError('not_found', `No ${noun} has the id or name "${typed.trim()}".`);
  if (another) throw new NodError('conflict', `More than one ${noun} is named "${match.name}". Use its id.`);
  return match;
}
