import * as z from 'zod/mini';

/** Text as a person typed it: outer spaces dropped, never blank, never past its limit. */
export const typedText = (max: number) =>
  z
    .string()
    .check(
      z.trim(),
      z.minLength(1, 'must not be blank'),
      z.maxLength(max, `must be at most ${max} characters`),
    );
