import { proto } from '@whiskeysockets/baileys';
import { bareJid } from './addresses.ts';
import { readChoice, readCommerce, readInteractive } from './business.ts';
import { readCall } from './calls.ts';
import { readContacts, readEvent, readInvite, readLocation, readPoll } from './cards.ts';
import { readCollection, readMedia } from './media.ts';
import type { Reader, Reading } from './reading.ts';
import type { Unwrapped } from './unwrap.ts';

export const VIEW_ONCE: Reading = { type: 'view_once', text: 'A view-once message. It opens only on the phone.' };

const readText: Reader = (content) => {
  const text = content.conversation || content.extendedTextMessage?.text;
  return text ? { type: 'text', text } : undefined;
};

const readNotice: Reader = ({ pinInChatMessage: pin, requestPhoneNumberMessage, placeholderMessage }) => {
  if (placeholderMessage) return { type: 'unknown', text: 'WhatsApp shows this message only on the phone.' };
  if (requestPhoneNumberMessage) return { type: 'notice', text: 'Asked for your phone number' };
  if (!pin) return undefined;
  const pinned = pin.type === proto.Message.PinInChatMessage.Type.PIN_FOR_ALL;
  return { type: 'notice', text: pinned ? 'Pinned a message' : 'Unpinned a message', details: { target: pin.key?.id } };
};

/** The commonest families come first. */
const READERS: Reader[] = [
  readText,
  readMedia,
  readCollection,
  readContacts,
  readLocation,
  readPoll,
  readEvent,
  readCall,
  readInteractive,
  readChoice,
  readCommerce,
  readInvite,
  readNotice,
];

export function readContent({ content, kind, viewOnce }: Unwrapped): Reading {
  if (viewOnce) return VIEW_ONCE;
  for (const reader of READERS) {
    const reading = reader(content);
    if (reading) return reading;
  }
  return {
    type: 'unknown',
    text: `A kind of message that cannot be shown here${kind ? ` (${kind})` : ''}. Read it on the phone.`,
  };
}

export function mentionsOf({ context, viewOnce }: Unwrapped): string[] | undefined {
  return context?.mentionedJid?.length && !viewOnce ? context.mentionedJid.map(bareJid) : undefined;
}

/** The encoded content, less what it quotes: a quote must not outlive its original. Bare text holds nothing more to keep. */
export function rawOf({ content, kind, context, viewOnce }: Unwrapped): Uint8Array | undefined {
  if (viewOnce || !kind || kind === 'conversation') return undefined;
  const body = content[kind];
  const kept = context?.quotedMessage
    ? Object.assign({}, body, { contextInfo: { ...context, quotedMessage: null } })
    : body;
  return proto.Message.encode({ [kind]: kept }).finish();
}
