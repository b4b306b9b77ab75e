/** The record of imports, kept in archive.db. */
export const transferTables = ``;
