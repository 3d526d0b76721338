/** Part of migration 2. */
export const acpTables = `
`;
