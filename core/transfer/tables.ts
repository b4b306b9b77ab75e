/** The record of imports, kept in archive.db. */
export const transferTables = `
CREATE TABLE imports (id TEXT PRIMARY KEY, chat TEXT NOT NULL, file TEXT NOT NULL, at INTEGER NOT NULL);
`;
