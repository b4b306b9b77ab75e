import { proto } from '@whiskeysockets/baileys';
import type { Amendment, SealedAmendment } from '../../../archive/updates.ts';
import { mentionsOf, rawOf, readContent } from './read.ts';
import { numberOf, type Envelope } from './reading.ts';
import { unwrap } from './unwrap.ts';

const { Type } = proto.Message.ProtocolMessage;

export type AmendmentBase = Pick<Amendment, 'chat' | 'target' | 'author' | 'at'>;

/** Undefined for an edit that holds no text which can be shown, so that it never blanks its target. */
export function editOf(base: AmendmentBase, edited: proto.IMessage): Amendment | undefined {
  const unwrapped = unwrap(edited);
  const { type, text } = readContent(unwrapped);
  if (type === 'unknown' || type === 'view_once') return undefined;
  return { ...base, kind: 'edit', text, mentions: mentionsOf(unwrapped), raw: rawOf(unwrapped) };
}

export function voteOf(base: AmendmentBase, vote: proto.Message.IPollVoteMessage): Amendment {
  return {
    ...base,
    kind: 'vote',
    optionHashes: (vote.selectedOptions ?? []).map((hash) => Buffer.from(hash).toString('hex')),
  };
}

function sealed(
  base: AmendmentBase,
  purpose: SealedAmendment['purpose'],
  box: proto.Message.IPollEncValue,
): Amendment | undefined {
  if (!box.encIv || !box.encPayload) return undefined;
  return { ...base, kind: 'sealed', purpose, payload: Buffer.concat([box.encIv, box.encPayload]) };
}

/** What `content` changes about an earlier message. The target is looked for in this chat only, whatever its key says. */
export function amendmentOf(content: proto.IMessage, { chat, sender, at }: Envelope): Amendment | undefined {
  const { protocolMessage: protocol, reactionMessage: reaction, pollUpdateMessage: poll } = content;
  const { secretEncryptedMessage: sealedEdit, encReactionMessage: sealedReaction } = content;
  const target = (
    protocol?.key ??
    reaction?.key ??
    poll?.pollCreationMessageKey ??
    (sealedEdit ?? sealedReaction)?.targetMessageKey
  )?.id;
  if (!target) return undefined;
  // The sender's clock orders two changes within one second, which the server's cannot.
  const claimed = numberOf(protocol?.timestampMs ?? reaction?.senderTimestampMs ?? poll?.senderTimestampMs);
  const base = { chat, target, author: sender, at: claimed ? Math.min(claimed, at + 999) : at };

  if (reaction) return { ...base, kind: 'reaction', emoji: reaction.text ?? '' };
  if (poll?.vote) return sealed(base, 'vote', poll.vote);
  if (sealedEdit) return sealed(base, 'edit', sealedEdit);
  if (sealedReaction) return sealed(base, 'reaction', sealedReaction);
  if (protocol?.editedMessage) return editOf(base, protocol.editedMessage);
  return protocol && (protocol.type ?? Type.REVOKE) === Type.REVOKE ? { ...base, kind: 'revoke' } : undefined;
}
