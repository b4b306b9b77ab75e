import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, rmSync } from 'node:fs';
import { build, type Plugin } from 'esbuild';
import { manifest } from '../core/operations/manifest.ts';
import metadata from '../package.json' with { type: 'json' };

/** What front ends load at start-up. Everything else stays outside, Baileys above all: its libsignal is GPL-3.0. */
const BUNDLED = new Set([
  '@modelcontextprotocol/sdk',
  'zod',
  'ws',
  'commander',
  'cli-table3',
  'signal-exit',
  'proper-lockfile',
  'luxon',
  'libphonenumber-js',
]);

const precomputedManifest: Plugin = {
  name: 'precomputed-manifest',
  setup(bundler) {
    bundler.onLoad({ filter: /operations[/\\]manifest\.ts$/ }, () => ({
      contents: `export const manifest = JSON.parse(${JSON.stringify(JSON.stringify(manifest))});`,
    }));
  },
};

const entryPoints = {
  cli: 'cli/bin.ts',
  index: 'core/index.ts',
  owner: 'core/owner/worker.ts',
  'pi-extension': 'pi-extension/index.ts',
};

rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: Object.fromEntries(Object.entries(entryPoints).filter(([, path]) => existsSync(path))),
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  minifySyntax: true,
  minifyWhitespace: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external: [
    ...Object.keys(metadata.dependencies).filter((name) => !BUNDLED.has(name)),
    'bufferutil',
    'utf-8-validate',
  ],
  // Bundled CommonJS packages require Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  plugins: [precomputedManifest],
  logLevel: 'warning',
});
chmodSync('dist/cli.js', 0o755);

// An install without devDependencies, such as pi's, has no compiler and needs no types.
const compiler = 'node_modules/typescript/bin/tsc';
if (!process.argv.includes('--no-types') && existsSync(compiler)) {
  execFileSync(process.execPath, [compiler, '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
}
