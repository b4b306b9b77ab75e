// Links a phone from a checkout: `npx tsx pair.ts [--phone NUMBER]`.
import { run } from './cli/main.ts';

await run(['pair', ...process.argv.slice(2)]);
