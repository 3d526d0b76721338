import { NodError } from '../protocol/errors.ts';

/** The one item that a person means by this id or name. */
export function pick<Item extends { id: string; name: string }>(
  items: Item[],
  typed: string,
  noun: string,
): Item {
  const wanted = typed.trim().toLowerCase();
  const byId = items.find(({ id }) => id.toLowerCase() === wanted);
  const [match, another] = byId ? [byId] : items.filter(({ name }) => name.toLowerCase() === wanted);
  if (!match) throw new NodError('not_found', `No ${noun} has the id or name "${typed.trim()}".`);
  if (another) throw new NodError('conflict', `More than one ${noun} is named "${match.name}". Use its id.`);
  return match;
}
