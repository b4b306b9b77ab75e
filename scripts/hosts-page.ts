// Rewrites the last part of docs/hosts.md from the table that `setup` uses: node --import tsx scripts/hosts-page.ts
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { snippetOf } from '../cli/setup/entry.ts';
import { HOSTS, placesOn } from '../cli/setup/hosts.ts';

export const PAGE = fileURLToPath(new URL('../docs/hosts.md', import.meta.url));
const MARK = '<!-- scripts/hosts-page.ts writes the rest of this page. -->';

const packageRoot = '/path/to/whatsapp-mcp';
const launch = { command: '/path/to/node', args: [`${packageRoot}/dist/cli.js`, 'serve'] };
const SYSTEMS = [
  placesOn({ platform: 'linux', home: '~', env: {} }),
  placesOn({ platform: 'darwin', home: '~', env: {} }),
  placesOn({ platform: 'win32', home: '~', env: { APPDATA: '%APPDATA%' } }),
];

export function hostsPage(): string {
  const rows: string[] = [];
  const hostsBySnippet = new Map<string, string[]>();
  for (const [id, host] of Object.entries(HOSTS)) {
    const [linux, ...others] = SYSTEMS.map((places) => host.files(places).map((file) => `\`${file}\``)[0] ?? 'none');
    rows.push(`| \`${id}\` | ${[linux, ...others.map((file) => (file === linux ? 'same' : file))].join(' | ')} |`);
    const snippet = `\`\`\`${host.format}\n${snippetOf({ host, name: 'whatsapp', launch, packageRoot })}\`\`\``;
    hostsBySnippet.set(snippet, [...(hostsBySnippet.get(snippet) ?? []), host.title]);
  }
  return [
    readFileSync(PAGE, 'utf8').split(MARK)[0] + MARK,
    '## Settings files',
    ['| Host | Linux | macOS | Windows |', '|---|---|---|---|', ...rows].join('\n'),
    '## Entries',
    ...[...hostsBySnippet].map(([snippet, titles]) => `### ${titles.join(', ')}\n\n${snippet}`),
  ]
    .join('\n\n')
    .concat('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, hostsPage());
