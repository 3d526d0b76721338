/** `warn` works as far as it goes, and `fail` does not work. Both come with a fix. */
export type Problem = { level: 'warn' | 'fail'; what: string; fix: string; quotesAgent?: boolean };

export type Finding = { level: 'ok'; what: string } | Problem;
