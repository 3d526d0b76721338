export class Refusal extends Error {
  readonly status: number;

  constructor(message: string, status = 400) {
    super(message);
    this.status = status;
  }
}

export function insist(holds: unknown, message: string, status = 400): asserts holds {
  if (!holds) throw new Refusal(message, status);
}

export const isWhole = (value, most: number) => Number.isInteger(value) && value >= 0 && value <= most;
export const isText = (value, most: number) => typeof value === 'string' && value && value.length <= most;
export const dollars = (cents: number) => `$${(cents / 100).toFixed(2)}`;
