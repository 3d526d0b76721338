export const DATABASE_FILE = 'nod.db';

export const isNodFile = (name: string) => /^(nod\.db|relay\.)/.test(name);
