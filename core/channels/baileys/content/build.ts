import {
  generateWAMessageContent,
  generateWAMessageFromContent,
  proto,
  type AnyMessageContent,
  type MessageRelayOptions,
  type WAMessage,
} from '@whiskeysockets/baileys';
import { WhatsAppError } from '../../../errors.ts';
import type { MediaType, OutgoingContent } from '../../../outbox/content.ts';
import type { OutgoingMessage } from '../../channel.ts';
import type { Live } from '../live.ts';
import { isChannel, keyOf, STATUS_CHAT } from './addresses.ts';
import { unwrap } from './unwrap.ts';

const { PIN_FOR_ALL, UNPIN_FOR_ALL } = proto.PinInChat.Type;
const STATUS_BACKGROUND = '#075E54';

function vcardOf(name: string, phone: string): string {
  const escaped = name.replace(/[\\,;]/g, '\\$&').replace(/[\r\n]+/g, ' ');
  const digits = phone.replace(/\D/g, '');
  return `BEGIN:VCARD\nVERSION:3.0\nFN:${escaped}\nTEL;type=CELL;waid=${digits}:+${digits}\nEND:VCARD`;
}

function mediaContent({
  type,
  file,
  caption,
  viewOnce,
}: Extract<OutgoingContent, { type: MediaType }>): AnyMessageContent {
  const source = { url: file.path };
  const common = { mimetype: file.mimeType, ...(viewOnce && { viewOnce }) };
  switch (type) {
    case 'image':
      return { image: source, caption, ...common };
    case 'video':
    case 'video_note':
      return { video: source, caption, ptv: type === 'video_note', ...common };
    case 'audio':
      return { audio: source, ...common };
    case 'voice':
      return { audio: source, ...common, ptt: true, mimetype: 'audio/ogg; codecs=opus' };
    case 'sticker':
      return { sticker: source, ...common };
    case 'document':
      return { document: source, fileName: file.fileName, caption, ...common };
  }
}

/** A link preview would fetch whatever address the text holds. */
const plainText = (text: string) => ({ text, linkPreview: null });

function baileysContent(content: OutgoingContent): AnyMessageContent {
  switch (content.type) {
    case 'text':
      return plainText(content.text);
    case 'choices':
      return plainText(
        [content.text, '', ...content.choices.map((choice, index) => `${index + 1}. ${choice}`)].join('\n'),
      );
    case 'location': {
      const { latitude, longitude, name, address } = content;
      return { location: { degreesLatitude: latitude, degreesLongitude: longitude, name, address } };
    }
    case 'contact':
      return { contacts: { contacts: [{ displayName: content.name, vcard: vcardOf(content.name, content.phone) }] } };
    case 'poll':
      return { poll: { name: content.question, values: content.options, selectableCount: content.multiple ? 0 : 1 } };
    case 'reaction':
      return { react: { key: keyOf(content.target), text: content.emoji } };
    case 'edit':
      return { ...plainText(content.text), mentions: content.mentions, edit: keyOf(content.target) };
    case 'revoke':
      return { delete: keyOf(content.target) };
    case 'pin':
      return {
        pin: keyOf(content.target),
        type: content.seconds ? PIN_FOR_ALL : UNPIN_FOR_ALL,
        time: content.seconds as 86400,
      };
    case 'template':
      throw new WhatsAppError(
        'unsupported',
        `The template "${content.name}" can be sent only through the Cloud API, and this account is a linked device.`,
        'Send its text as an ordinary message.',
      );
    default:
      return mediaContent(content);
  }
}

function contextOf({
  chat,
  timerSeconds,
  content: { replyTo, mentions, forwarded },
}: OutgoingMessage): proto.IContextInfo {
  return {
    ...(mentions?.length && { mentionedJid: mentions }),
    ...(forwarded && { isForwarded: true, forwardingScore: 1 }),
    ...(timerSeconds && { expiration: timerSeconds }),
    ...(replyTo && {
      stanzaId: replyTo.id,
      participant: replyTo.sender,
      quotedMessage: { conversation: replyTo.text },
    }),
    ...(replyTo && replyTo.chat !== chat && { remoteJid: replyTo.chat }),
  };
}

/** The stanza's `edit` attribute, by which the server tells an amendment from a new message. */
function editCode(chat: string, content: OutgoingContent): string | undefined {
  if (content.type === 'revoke') return content.target.fromMe && !isChannel(chat) ? '7' : '8';
  if (content.type === 'edit') return isChannel(chat) ? '3' : '1';
  return content.type === 'pin' ? '2' : undefined;
}

/** Builds a message and uploads its file. Nothing reaches the recipient until it is relayed. */
export async function buildMessage(
  live: Live,
  outgoing: OutgoingMessage,
): Promise<{ info: WAMessage; relay: MessageRelayOptions }> {
  const { id: messageId, chat, content } = outgoing;
  const message = await generateWAMessageContent(baileysContent(content), {
    jid: chat,
    upload: live.socket.waUploadToServer,
    ...(chat === STATUS_CHAT && { backgroundColor: STATUS_BACKGROUND }),
  });

  // Baileys would put the context on a view-once wrapper, where no phone looks for it.
  const contextInfo = contextOf(outgoing);
  const inner = unwrap(message);
  const body = inner.kind && inner.content[inner.kind];
  if (body && !('target' in content) && Object.keys(contextInfo).length > 0) Object.assign(body, { contextInfo });

  const edit = editCode(chat, content);
  return {
    info: generateWAMessageFromContent(chat, message, { messageId, userJid: live.self.phoneJid }),
    relay: {
      messageId,
      additionalAttributes: edit ? { edit } : {},
      additionalNodes: content.type === 'poll' ? [{ tag: 'meta', attrs: { polltype: 'creation' } }] : [],
      statusJidList: content.audience && [...content.audience, live.self.phoneJid],
    },
  };
}
