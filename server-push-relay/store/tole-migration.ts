/** Part of migration 2. */
export const toleTables = `
`;
