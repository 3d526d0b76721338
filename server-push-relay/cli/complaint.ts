import type { Command } from 'commander';
import { messageOf, NodError } from '#protocol/errors.ts';
import type { FieldProblem } from '#protocol/fields.ts';

/** The fields that are not spelled like the flag that sets them. */
const flagNames: Record<string, string> = {
  choices: 'choice',
  payee: 'to',
  purpose: 'for',
  timeoutSeconds: 'timeout',
  user: 'toleUser',
};

/** The message of an error, with a field that the relay refused named by the flag that `command` sets it with. */
export function complaint(error: unknown, command?: Command): string {
  const { fields = [] }: { fields?: FieldProblem[] } = error instanceof NodError ? error.extra : {};
  const sentences = fields.flatMap(({ field, problem }) => {
    const name = field.replace(/\.\d+$/, '');
    const option = command?.options.find((option) => option.attributeName() === (flagNames[name] ?? name));
    return option ? `${option.long} ${problem}.` : [];
  });
  return sentences.join(' ') || messageOf(error);
}
