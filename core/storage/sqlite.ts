import { createRequire } from 'node:module';

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
// node:sqlite has FTS5 from 22.16 on, but not in the 23 line.
const builtIn = major >= 24 || (major === 22 && minor >= 16);

export const { DatabaseSync } = createRequire(import.meta.url)(
  builtIn ? 'node:sqlite' : '@photostructure/sqlite',
) as typeof import('node:sqlite');
