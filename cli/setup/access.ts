import type { Command } from 'commander';
import type { AgentOptions, Policy } from '../../core/access/grant.ts';
import { WhatsAppError } from '../../core/errors.ts';
import { agentOptions } from '../../core/front-end/settings.ts';
import { hint } from '../output.ts';
import { callOwner, dataDirOf, grantOf } from '../session.ts';

export interface AccessOptions {
  allowTo?: string[];
  send?: Policy;
  readOnly?: boolean;
  toolsets?: string;
}

/** What the agent will be started with. Checked here, so that a slip shows now and not inside the host. */
export function checkedAccess(command: Command, grantName: string, options: AccessOptions): AgentOptions {
  const { allowTo, send, readOnly, toolsets } = options;
  const grant = grantOf(command);
  const clash = (grant && '--grant') || (readOnly && '--read-only');
  if (allowTo && clash) throw new WhatsAppError('bad_input', `--allow-to cannot go with ${clash}.`, 'Leave one out.');
  const checked = agentOptions(dataDirOf(command), { grant, send, readOnly, toolsets });
  const added = toolsets === undefined ? undefined : checked.toolsets;
  if (allowTo) return { grant: grantName };
  if (grant && grant !== 'default' && send === 'allow') {
    const next = `Run \`whatsapp-mcp grant set ${grant} --send allow\` instead.`;
    throw new WhatsAppError('bad_input', '--send allow cannot widen a named grant.', next);
  }
  return { grant, send, readOnly, toolsets: added };
}

/** A named grant is only narrowed by flags, so `--send` and `--toolsets` go into the grant itself. */
export async function saveGrant(command: Command, name: string, options: AccessOptions): Promise<void> {
  const { allowTo, send = 'ask', toolsets = 'default' } = options;
  const parsed = agentOptions(dataDirOf(command), { toolsets }).toolsets?.filter((toolset) => toolset !== 'owner');
  const { grant } = await callOwner(command, 'set_grant', { name, allow_to: allowTo, send, toolsets: parsed });
  const chats = grant.allowTo?.map((chat) => `${chat.name} (${chat.id})`).join(', ');
  hint(`The grant "${name}" sends to ${chats} without asking.`);
}

export function flagsOf({ grant, send, readOnly, toolsets }: AgentOptions): string[] {
  return [
    grant ? ['--grant', grant] : [],
    send ? ['--send', send] : [],
    readOnly ? ['--read-only'] : [],
    toolsets ? ['--toolsets', toolsets.join(',')] : [],
  ].flat();
}
