export const migration3 = `
`;
