import { join } from 'node:path';
import { readGrants } from '../../core/access/grant.ts';
import { messageOf, WhatsAppError } from '../../core/errors.ts';
import { agentOptions } from '../../core/front-end/settings.ts';
import { findPrograms } from '../../core/installation.ts';
import { loadSettings } from '../../core/settings.ts';
import { askOwner, checkLink, checkOwner } from './connection.ts';
import { checkDatabases, checkDisk, checkPermissions } from './files.ts';
import { type Finding, fine, problem, warning } from './finding.ts';

/** Only looks: it never becomes the owner, connects to WhatsApp or repairs anything. */
export async function examine(dataDir: string): Promise<(Finding & { check: string })[]> {
  const owner = await askOwner(dataDir);
  const checks: Record<string, () => Finding | Finding[] | Promise<Finding | Finding[]>> = {
    node: checkNode,
    settings: () => checkSettings(dataDir),
    permissions: () => checkPermissions(dataDir),
    owner: () => checkOwner(owner),
    link: () => checkLink(dataDir, owner),
    databases: () => checkDatabases(dataDir),
    disk: () => checkDisk(dataDir),
    ffmpeg: checkFfmpeg,
  };
  const findings = [];
  for (const [check, run] of Object.entries(checks)) {
    const found = await Promise.resolve().then(run).catch(asProblem);
    findings.push(...[found].flat().map((finding) => ({ check, ...finding })));
  }
  return findings;
}

function asProblem(error: unknown): Finding {
  if (error instanceof WhatsAppError) return problem(error.reason, error.next);
  return problem(`The check failed: ${messageOf(error)}.`, 'Mend the other findings first, then run this again.');
}

async function checkNode(): Promise<Finding> {
  const { node } = process.versions;
  if (node.localeCompare('20.19', 'en', { numeric: true }) < 0) {
    return problem(`Node ${node} is too old.`, 'Install Node 20.19 or later.');
  }
  try {
    await import('../../core/storage/sqlite.ts');
    return fine(`Node ${node} at ${process.execPath}.`);
  } catch (error) {
    const cause = messageOf(error).split('\n')[0];
    return problem(`SQLite does not load on Node ${node}: ${cause}.`, 'Use Node 24 or later, which has it built in.');
  }
}

function checkSettings(dataDir: string): Finding[] {
  const { endpoint } = loadSettings(dataDir);
  agentOptions(dataDir);
  const expired = [...readGrants(dataDir)].filter(([, { expiresAt = Infinity }]) => expiresAt <= Date.now());
  return [
    fine(endpoint ? `${join(dataDir, 'config.json')} points at a sandbox, not at WhatsApp.` : 'They are valid.'),
    ...expired.map(([name]) =>
      warning(`The grant "${name}" has expired.`, 'Renew it with `whatsapp-mcp grant set`, or revoke it.'),
    ),
  ];
}

function checkFfmpeg(): Finding {
  const [path] = findPrograms('ffmpeg');
  if (path) return fine(`Found at ${path}.`);
  return warning('It is not on the PATH.', 'Install ffmpeg to send voice notes from files that are not Ogg/Opus.');
}
