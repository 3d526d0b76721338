/** The desk's part of migration 2. */
export const deskTables = `
`;
