import * as z from 'zod/mini';
import type { Session } from '#protocol/session.ts';
import { clip } from '#protocol/text.ts';
import { orNull, readable, words } from '../lenient.ts';
import type { Traits } from './presets.ts';
import { list } from './wire.ts';

/** With `configId`, the mode is one of the agent's config options. */
export type Modes = NonNullable<Session['mode']> & { configId?: string };

const MOST_MODES = 50;
/** What an agent that Nod does not know most likely calls its careful mode. Nod does not vouch for it. */
const USUAL_CAREFUL_MODES = ['ask', 'read-only', 'default'];

const ModeId = z.string().check(z.maxLength(200));
const Offer = z.object({
  modes: orNull(z.object({ currentModeId: ModeId, availableModes: list })),
  configOptions: list,
});
const Mode = z.object({ id: ModeId, name: words, description: words });
const Choice = z.object({ value: ModeId, name: words, description: words });
const Select = z.object({ id: z.string(), category: words, currentValue: ModeId, options: list });

const selectIn = (offer: unknown, category: string) =>
  readable(Select, Offer.safeParse(offer).data?.configOptions ?? []).find(
    (option) => (option.category ?? option.id) === category,
  );

export const modelIn = (offer: unknown) => selectIn(offer, 'model')?.currentValue ?? null;

/** From the reply that opens a session, or from any message with its config options. */
export function readModes(offer: unknown, { askingModes }: Traits): Modes | undefined {
  const described = (modes: z.infer<typeof Mode>[]) =>
    modes.slice(0, MOST_MODES).map(({ id, name, description }) => ({
      id,
      name: clip(name ?? id, 80),
      description: description && clip(description, 300),
      asks: askingModes?.includes(id) ?? false,
    }));
  const { modes } = Offer.safeParse(offer).data ?? {};
  if (modes)
    return { current: modes.currentModeId, available: described(readable(Mode, modes.availableModes)) };
  const select = selectIn(offer, 'mode');
  if (!select) return undefined;
  const choices = readable(
    Choice,
    select.options.flatMap((groupOrChoice) => Object(groupOrChoice).options ?? groupOrChoice),
  );
  const available = described(choices.map(({ value, ...choice }) => ({ ...choice, id: value })));
  return { current: select.currentValue, available, configId: select.id };
}

export const asksIn = (modes: Modes | undefined, modeId: string) =>
  modes?.available.some(({ id, asks }) => id === modeId && asks) ?? false;

export const nameIn = ({ available }: Modes, modeId: string) =>
  available.find(({ id }) => id === modeId)?.name ?? modeId;

/** The mode to start in: the one from before if that asks, or else the agent's careful one. */
export function startingMode(modes: Modes, { askingModes }: Traits, before = ''): string {
  if (asksIn(modes, before)) return before;
  const offered = (askingModes ?? USUAL_CAREFUL_MODES).find((wanted) =>
    modes.available.some(({ id }) => id === wanted),
  );
  return offered ?? modes.current;
}

/** A mode that the agent is in but does not list still has to show. */
export function shown({ current, available }: Modes): NonNullable<Session['mode']> {
  const isListed = available.some(({ id }) => id === current);
  const unlisted = { id: current, name: current, description: null, asks: false };
  return { current, available: isListed ? available : [...available, unlisted] };
}
