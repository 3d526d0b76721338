/** `warn` works as far as it goes, and `fail` does not work. Both come with a fix. */
export type Finding =
  | { level: 'ok'; what: string }
  | { level: 'warn' | 'fail'; what: string; fix: string; quotesAgent?: boolean };
