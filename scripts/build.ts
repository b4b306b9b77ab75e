import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, rmSync } from 'node:fs';
import { buildPage } from './build-page.ts';
import { bundle } from './bundle.ts';

rmSync('dist', { recursive: true, force: true });
await bundle('dist');
chmodSync('dist/cli.js', 0o755);
await buildPage();

// An install without devDependencies, such as pi's, has no compiler and needs no types.
const compiler = 'node_modules/typescript/bin/tsc';
if (!process.argv.includes('--no-types') && existsSync(compiler)) {
  execFileSync(process.execPath, [compiler, '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
}
