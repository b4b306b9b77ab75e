import { proto, type WAMessage } from '@whiskeysockets/baileys';
import type { DeliveryState, NewMessage, Update } from '../../../archive/updates.ts';
import type { Self } from '../live.ts';
import { aliasOf, bareJid, isChannel, isGroup, isSelf, STATUS_CHAT } from './addresses.ts';
import { amendmentOf } from './amendments.ts';
import { readStub, timerNotice } from './notices.ts';
import { mentionsOf, rawOf, readContent, VIEW_ONCE } from './read.ts';
import { millisecondsOf, type Envelope, type Reading } from './reading.ts';
import { unwrap, type ContentKind, type Unwrapped } from './unwrap.ts';

const STATUS_SECONDS = 24 * 60 * 60;

/** Indexed by `WebMessageInfo.Status`. */
const DELIVERY: (DeliveryState | undefined)[] = [undefined, undefined, 'accepted', 'delivered', 'read', 'read'];

/** Kinds that are no row of their own on the phone: they amend another message, or only keep devices in step. */
const ROWLESS = new Set<ContentKind | undefined>([
  'protocolMessage',
  'reactionMessage',
  'encReactionMessage',
  'pollUpdateMessage',
  'secretEncryptedMessage',
  'encEventResponseMessage',
  'keepInChatMessage',
  'stickerSyncRmrMessage',
]);

export function envelopeOf(info: WAMessage, self: Self, source: Envelope['source']): Envelope | undefined {
  const { key } = info;
  if (!key.remoteJid || !key.id) return undefined;
  const address = bareJid(key.remoteJid);
  const isList = address.endsWith('@broadcast');
  const participant = (isList || isGroup(address)) && (key.participant || info.participant);
  const author = participant ? bareJid(participant) : address;
  const fromMe = Boolean(key.fromMe) || isSelf(author, self);
  return {
    chat: isList && address !== STATUS_CHAT && !fromMe ? author : address,
    id: key.id,
    sender: fromMe ? self.phoneJid : author,
    fromMe,
    at: millisecondsOf(info.messageTimestamp) || Date.now(),
    source,
  };
}

function quoteOf(context: proto.IContextInfo | undefined): NewMessage['quote'] {
  if (!context?.stanzaId) return undefined;
  const quoted = context.quotedMessage && readContent(unwrap(context.quotedMessage));
  return {
    id: context.stanzaId,
    sender: context.participant ? bareJid(context.participant) : undefined,
    text: quoted && quoted.type !== 'unknown' ? quoted.text || quoted.media?.fileName : undefined,
  };
}

function expiryOf(
  info: WAMessage,
  { chat, at }: Envelope,
  context: proto.IContextInfo | undefined,
): number | undefined {
  if (info.keepInChat?.keepType === proto.KeepType.KEEP_FOR_ALL) return undefined;
  const seconds = chat === STATUS_CHAT ? STATUS_SECONDS : context?.expiration || info.ephemeralDuration;
  return seconds ? (millisecondsOf(info.ephemeralStartTimestamp) || at) + seconds * 1000 : undefined;
}

/** Fields are listed, not spread, so that every message has one shape: a history sync makes a million of them. */
function messageUpdate(info: WAMessage, envelope: Envelope, reading: Reading, unwrapped?: Unwrapped): Update {
  const context = unwrapped?.context;
  const message: NewMessage = {
    chat: envelope.chat,
    id: envelope.id,
    sender: envelope.sender,
    fromMe: envelope.fromMe,
    at: envelope.at,
    source: envelope.source,
    type: reading.type,
    text: reading.text,
    media: reading.media,
    pollOptions: reading.pollOptions,
    details: reading.details,
    mentions: unwrapped ? mentionsOf(unwrapped) : reading.mentions,
    quote: quoteOf(context),
    forwarded: context?.isForwarded || undefined,
    expiresAt: expiryOf(info, envelope, context),
    delivery: envelope.fromMe ? DELIVERY[info.status ?? 0] : undefined,
    secret: unwrapped?.secret ?? (info.messageSecret?.length ? info.messageSecret : undefined),
    raw: unwrapped && rawOf(unwrapped),
  };
  return { kind: 'message', message };
}

function rowlessUpdates(info: WAMessage, envelope: Envelope, content: proto.IMessage): Update[] {
  const protocol = content.protocolMessage;
  if (protocol?.type === proto.Message.ProtocolMessage.Type.EPHEMERAL_SETTING) {
    const timerSeconds = protocol.ephemeralExpiration ?? 0;
    const notice = messageUpdate(info, envelope, timerNotice(timerSeconds));
    // History states the timer that holds now, which an old change must not override.
    if (envelope.source !== 'live') return [notice];
    return [notice, { kind: 'chat', jid: envelope.chat, fields: { timerSeconds }, live: true }];
  }
  const { key, keepType } = content.keepInChatMessage ?? {};
  if (key?.id) {
    const { chat, sender: author, at } = envelope;
    return [{ kind: 'keep', chat, target: key.id, author, at, kept: keepType === proto.KeepType.KEEP_FOR_ALL }];
  }
  const amendment = amendmentOf(content, envelope);
  if (!amendment) return [];
  if (envelope.source === 'live' || !protocol?.editedMessage) return [amendment];
  // In history an edit stands in the place of its original.
  const edited = unwrap(protocol.editedMessage);
  return [messageUpdate(info, { ...envelope, id: amendment.target }, readContent(edited), edited), amendment];
}

export function contentUpdates(info: WAMessage, envelope: Envelope): Update[] {
  if (info.key.isViewOnce) return [messageUpdate(info, envelope, VIEW_ONCE)];
  const unwrapped = info.message ? unwrap(info.message) : undefined;
  if (!unwrapped?.kind && info.messageStubType) {
    const reading = readStub(info, envelope.sender, envelope.chat);
    if (!reading) return [];
    const stub = messageUpdate(info, envelope, reading);
    const { chat, id: target, sender: author, at } = envelope;
    return reading.type === 'deleted' ? [stub, { kind: 'revoke', chat, target, author, at }] : [stub];
  }
  if (!unwrapped) return [];
  const { kind, content } = unwrapped;
  if (ROWLESS.has(kind)) return rowlessUpdates(info, envelope, content);
  if (!kind && (content.senderKeyDistributionMessage || content.fastRatchetKeySenderKeyDistributionMessage)) return [];
  return [messageUpdate(info, envelope, readContent(unwrapped), unwrapped)];
}

export function pushNameOf(info: WAMessage, { fromMe, sender }: Envelope): string | undefined {
  if (fromMe || isGroup(sender) || isChannel(sender)) return undefined;
  return info.verifiedBizName || info.pushName || undefined;
}

export function updatesFromMessage(info: WAMessage, self: Self, source: 'live' | 'history'): Update[] {
  const envelope = envelopeOf(info, self, source);
  if (!envelope) return [];
  const { remoteJid, remoteJidAlt, participant, participantAlt } = info.key;
  // Outside groups Baileys puts the sender's other address in `remoteJidAlt`, even for a broadcast.
  const updates = aliasOf(participant || remoteJid, participantAlt || remoteJidAlt, self);
  const pushName = pushNameOf(info, envelope);
  if (pushName) updates.push({ kind: 'contact', jid: envelope.sender, pushName });
  updates.push(...contentUpdates(info, envelope));
  return updates;
}
