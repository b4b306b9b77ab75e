// The long fault run. `--without journal` or `--without epoch` builds the product with that safeguard cut out, to show
// that the run notices.
import assert from 'node:assert/strict';
import { copyFileSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { bundle } from '../../scripts/bundle.ts';
import { runChaos } from '../support/chaos.ts';
import { ROOT } from '../support/harness.ts';

const CUTS: Record<string, [file: string, code: string, replacement: string][]> = {
  // Entries live in memory only between the receipt and the archive.
  journal: [['journal.ts', 'serialize(payload)', 'null']],
  epoch: [
    ['database.ts', 'if (this.epoch !== fence.epoch) throw deposed();', ''],
    ['election.ts', 'if (latestEpoch() !== epoch) lose();', ''],
  ],
};

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    inbound: { type: 'string', default: '5000' },
    sends: { type: 'string', default: '1000' },
    faults: { type: 'string', default: '200' },
    without: { type: 'string' },
  },
});

async function buildWithout(safeguard: string): Promise<string> {
  const cuts = CUTS[safeguard];
  assert.ok(cuts, `--without takes ${Object.keys(CUTS).join(' or ')}`);
  const root = mkdtempSync(join(tmpdir(), 'whatsapp-cut-'));
  process.on('exit', () => rmSync(root, { recursive: true }));
  copyFileSync(join(ROOT, 'package.json'), join(root, 'package.json'));
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'));
  await bundle(join(root, 'dist'), [
    {
      name: 'cut',
      setup: (bundler) =>
        bundler.onLoad({ filter: /core.*\.ts$/ }, ({ path }) => {
          const [, code, replacement] = cuts.find(([file]) => file === basename(path)) ?? [];
          if (code === undefined) return undefined;
          const source = readFileSync(path, 'utf8');
          assert.ok(source.includes(code), `${path} no longer holds the code to cut`);
          return { contents: source.replace(code, replacement!), loader: 'ts' };
        }),
    },
  ]);
  return root;
}

const report = await runChaos({
  seed: Number(values.seed),
  inbound: Number(values.inbound),
  sends: Number(values.sends),
  faults: Number(values.faults),
  root: values.without ? await buildWithout(values.without) : undefined,
});
const passed = Object.values(report.violations).every((count) => count === 0) && report.acceptedShare >= 0.95;
console.log(JSON.stringify(report, null, 2), passed ? '\nPASSED' : '\nFAILED');
process.exit(passed ? 0 : 1);
