import { proto, type WAMessage } from '@whiskeysockets/baileys';
import { bareJid, userOf } from './addresses.ts';
import type { Reading } from './reading.ts';

const { StubType } = proto.WebMessageInfo;

/** `{actor}` is who did it, `{people}` whom it concerns, and `{value}` the stub's first parameter. */
const NOTICES = new Map<number, string>([
  [StubType.GROUP_CREATE, '{actor} created the group "{value}"'],
  [StubType.GROUP_CHANGE_SUBJECT, '{actor} renamed the group to "{value}"'],
  [StubType.GROUP_CHANGE_DESCRIPTION, '{actor} changed the group description'],
  [StubType.GROUP_CHANGE_ICON, '{actor} changed the group picture'],
  [StubType.GROUP_CHANGE_INVITE_LINK, '{actor} reset the invite link'],
  [StubType.GROUP_CHANGE_ANNOUNCE, '{actor} set "only admins send messages" to {value}'],
  [StubType.GROUP_CHANGE_RESTRICT, '{actor} set "only admins edit the group" to {value}'],
  [StubType.GROUP_MEMBER_ADD_MODE, '{actor} changed who may add members'],
  [StubType.GROUP_MEMBERSHIP_JOIN_APPROVAL_MODE, '{actor} set "admins approve new members" to {value}'],
  [
    StubType.GROUP_MEMBERSHIP_JOIN_APPROVAL_REQUEST_NON_ADMIN_ADD,
    'A request to join from {people} was made or withdrawn',
  ],
  [StubType.GROUP_PARTICIPANT_ADD, '{actor} added {people}'],
  [StubType.GROUP_PARTICIPANT_REMOVE, '{actor} removed {people}'],
  [StubType.GROUP_PARTICIPANT_PROMOTE, '{actor} made {people} admin'],
  [StubType.GROUP_PARTICIPANT_DEMOTE, '{actor} dismissed {people} as admin'],
  [StubType.GROUP_PARTICIPANT_INVITE, '{people} joined by invite link'],
  [StubType.GROUP_PARTICIPANT_ADD_REQUEST_JOIN, '{people} joined'],
  [StubType.GROUP_PARTICIPANT_LEAVE, '{people} left'],
  [StubType.GROUP_PARTICIPANT_CHANGE_NUMBER, '{people} changed their phone number'],
  [StubType.INDIVIDUAL_CHANGE_NUMBER, '{actor} changed their phone number'],
  [StubType.GROUP_DELETE, 'The group was deleted'],
  [StubType.CHANGE_EPHEMERAL_SETTING, '{actor} changed the timer of disappearing messages'],
]);

const FIXED = new Map<number, Reading>([
  [StubType.REVOKE, { type: 'deleted', text: '' }],
  [StubType.ADMIN_REVOKE, { type: 'deleted', text: '' }],
  [
    StubType.CIPHERTEXT,
    { type: 'undecryptable', text: 'This message could not be decrypted yet. Read it on the phone.' },
  ],
  [StubType.CALL_MISSED_VOICE, { type: 'call', text: 'Missed voice call' }],
  [StubType.CALL_MISSED_VIDEO, { type: 'call', text: 'Missed video call' }],
  [StubType.CALL_MISSED_GROUP_VOICE, { type: 'call', text: 'Missed group voice call' }],
  [StubType.CALL_MISSED_GROUP_VIDEO, { type: 'call', text: 'Missed group video call' }],
]);

/** Banners about encryption and business accounts, which say nothing about the conversation. */
const BOILERPLATE = /^(E2E_|BIZ_|VERIFIED_|BLUE_MSG_|NON_VERIFIED|UNVERIFIED|DISAPPEARING_MODE)/;

/** History gives an address, and a live notification JSON that holds one. */
function personIn(parameter: string): string[] {
  const jid = /\d+(?::\d+)?@(?:lid|s\.whatsapp\.net)/.exec(parameter)?.[0];
  return jid ? [bareJid(jid)] : [];
}

export function readStub(info: WAMessage, sender: string, chat: string): Reading | undefined {
  const stub = info.messageStubType ?? StubType.UNKNOWN;
  const fixed = FIXED.get(stub);
  if (fixed) return fixed;
  const template = NOTICES.get(stub);
  if (!template) {
    const name = StubType[stub] ?? `number ${stub}`;
    return BOILERPLATE.test(name)
      ? undefined
      : { type: 'notice', text: `Notice: ${name.toLowerCase().replaceAll('_', ' ')}` };
  }
  const parameters: string[] = info.messageStubParameters ?? [];
  const people = template.includes('{people}') ? parameters.flatMap(personIn) : [];
  const actor = sender === chat && chat.endsWith('@g.us') ? [] : [sender];
  const named = (jids: string[]) => jids.map((jid) => `@${userOf(jid)}`).join(', ') || 'Someone';
  const values: Record<string, string> = { actor: named(actor), people: named(people), value: parameters[0] ?? '' };
  const text = template.replace(/\{(\w+)\}/g, (_, name: string) => values[name] ?? '');
  return { type: 'notice', text, mentions: template.includes('{actor}') ? [...actor, ...people] : people };
}

export function timerNotice(seconds: number): Reading {
  const hours = seconds / 3600;
  const span = hours > 24 ? `${hours / 24} days` : `${hours} hours`;
  return { type: 'notice', text: seconds ? `Messages now disappear after ${span}` : 'Messages no longer disappear' };
}
