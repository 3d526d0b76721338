const LONGEST_MS = 10 * 60_000;

// The helpers stop their servers when the process exits, which a signal alone would skip.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
setTimeout(() => {
  throw new Error('The measure took too long.');
}, LONGEST_MS);

const { measure } = await import(`../measures/${process.argv[2]}.ts`);
process.send(await measure(), () => process.exit());
