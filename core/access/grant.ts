import { join } from 'node:path';
import { readJsonFile } from '../data-directory.ts';
import { WhatsAppError } from '../errors.ts';
import type { Kind, Toolset } from '../operations/operation.ts';

export const DEFAULT_GRANT = 'default';
/** From the strictest to the freest. */
export const POLICIES = ['deny', 'ask', 'allow'] as const;
export type Policy = (typeof POLICIES)[number];

/** These stay listed, behind approval, although a grant says nothing about irreversible operations. */
const LISTED_IRREVERSIBLE = new Set(['unlink', 'delete_message']);

/** What an agent may see and do. Chats are JIDs, so that renaming one changes nothing, each pinned to its account. */
export interface Grant {
  /** The chats it may read. Absent: all that are not locked. */
  chats?: string[];
  since?: number;
  until?: number;
  includeLocked?: boolean;
  readOnly?: boolean;
  /** For chats in neither of the next two lists. */
  send?: Policy;
  allowTo?: string[];
  askTo?: string[];
  irreversible?: Policy;
  toolsets?: Toolset[];
  /** Only these tools, whichever toolset they are in. */
  tools?: string[];
  denyTools?: string[];
  fileRoots?: string[];
  readsPerMinute?: number;
  writesPerMinute?: number;
  expiresAt?: number;
  /** Absent: the default account alone. */
  accounts?: string[];
}

/** What the owner wrote in a host's set-up. */
export interface AgentOptions {
  grant?: string;
  send?: Policy;
  readOnly?: boolean;
  toolsets?: Toolset[];
}

export const grantsFile = (dataDir: string) => join(dataDir, 'grants.json');

export function readGrants(dataDir: string): Map<string, Grant> {
  return new Map(Object.entries((readJsonFile(grantsFile(dataDir)) ?? {}) as Record<string, Grant>));
}

/** Flags shape the default grant freely. A named grant they can only narrow. */
export function effectiveGrant(grants: Map<string, Grant>, options: AgentOptions): Grant {
  const { grant: name = DEFAULT_GRANT, send, toolsets } = options;
  const stored = grants.get(name) ?? (name === DEFAULT_GRANT ? {} : undefined);
  if (!stored) {
    const next = 'It may be misspelt or revoked: `whatsapp-mcp grant list` shows the grants.';
    throw new WhatsAppError('unknown_grant', `There is no grant named "${name}".`, next);
  }
  if (Date.now() >= (stored.expiresAt ?? Infinity)) {
    throw new WhatsAppError(
      'grant_expired',
      `The grant "${name}" has expired.`,
      'The owner can renew it with `whatsapp-mcp grant set`.',
    );
  }
  const grant = { ...stored, readOnly: stored.readOnly || options.readOnly };
  const free = name === DEFAULT_GRANT;
  if (send) grant.send = free && !stored.send ? send : stricter(send, stored.send ?? 'ask');
  if (send === 'deny') grant.allowTo = grant.askTo = undefined;
  if (toolsets) {
    grant.toolsets =
      free && !stored.toolsets ? toolsets : toolsets.filter((set) => (stored.toolsets ?? ['default']).includes(set));
  }
  return grant;
}

export function stricter(first: Policy, second: Policy): Policy {
  return POLICIES.indexOf(first) < POLICIES.indexOf(second) ? first : second;
}

/** Whether the gate lets this operation through at all. Tool lists use the same rule. */
export function permits(
  grant: Grant,
  { name, toolset, kind }: { name: string; toolset: Toolset; kind: Kind },
): boolean {
  if (toolset === 'owner' || grant.denyTools?.includes(name)) return false;
  if (!(grant.tools?.includes(name) ?? (grant.toolsets ?? ['default']).includes(toolset))) return false;
  if (kind === 'read') return true;
  if (grant.readOnly) return false;
  if (kind === 'write') return true;
  const sendsSomewhere = grant.send !== 'deny' || Boolean(grant.allowTo?.length || grant.askTo?.length);
  if (kind === 'send') return sendsSomewhere;
  if (name === 'unlink' && grant.chats) return false;
  return sendsSomewhere && (grant.irreversible ? grant.irreversible !== 'deny' : LISTED_IRREVERSIBLE.has(name));
}
