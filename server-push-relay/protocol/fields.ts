import * as z from 'zod/mini';

/** Text as a person typed it: outer spaces dropped, never blank, never past its limit. */
export const typedText = (max: number) => z.string().check(z.trim(), z.minLength(1), z.maxLength(max));

/** One entry of `fields`, beside an `invalid` error. */
export interface FieldProblem {
  /** Its path in the request, such as `keys.auth`. */
  field: string;
  /** Completes a sentence that starts with the field's name: "must not be blank". */
  problem: string;
}
