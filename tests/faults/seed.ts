export const seed = Number(process.env.NOD_TEST_SEED ?? 1);
