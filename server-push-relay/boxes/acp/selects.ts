import * as z from 'zod/mini';
import { limits } from '#protocol/limits.ts';
import { clip } from '#protocol/text.ts';
import { readable, words } from '../lenient.ts';
import { list } from './wire.ts';

export const ChoiceId = z.string().check(z.maxLength(limits.choiceIdChars));
const Configured = z.object({ configOptions: list });
const Choice = z.object({ value: ChoiceId, name: words, description: words });
const Select = z.object({
  id: ChoiceId,
  name: words,
  category: words,
  currentValue: ChoiceId,
  options: list,
});

/** One of the config options in any message of an agent's. */
export const selectIn = (message: unknown, category: string) =>
  readable(Select, Configured.safeParse(message).data?.configOptions ?? []).find(
    (option) => (option.category ?? option.id) === category,
  );

export const named = ({
  id,
  name,
  description,
}: {
  id: string;
  name: string | null;
  description: string | null;
}) => ({
  id,
  name: clip(name ?? id, 80),
  description: description && clip(description, 300),
});

export const choicesOf = ({ options }: z.infer<typeof Select>) =>
  readable(
    Choice,
    options.flatMap((groupOrChoice) => Object(groupOrChoice).options ?? groupOrChoice),
  ).map(({ value, ...choice }) => named({ ...choice, id: value }));
