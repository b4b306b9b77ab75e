import { hkdfSync } from 'node:crypto';
import { aesDecryptGCM, proto } from '@whiskeysockets/baileys';
import type { Amendment, SealedAmendment, Unseal } from '../../../archive/updates.ts';
import { editOf, voteOf } from './amendments.ts';
import { unwrap } from './unwrap.ts';

const IV_BYTES = 12;
const KEY_LABELS = { edit: ['Message Edit', 'Event Edit'], vote: ['Poll Vote'], reaction: ['Enc Reaction'] };

function amendmentIn(
  plaintext: Uint8Array,
  { purpose, chat, target, author, at }: SealedAmendment,
): Amendment | undefined {
  const base = { chat, target, author, at };
  if (purpose === 'vote') return voteOf(base, proto.Message.PollVoteMessage.decode(plaintext));
  if (purpose === 'reaction')
    return { ...base, kind: 'reaction', emoji: proto.Message.ReactionMessage.decode(plaintext).text ?? '' };
  const { content } = unwrap(proto.Message.decode(plaintext));
  return editOf(base, content.protocolMessage?.editedMessage ?? content);
}

/** The key depends on how the sender addressed both people, by phone or by LID, and the message does not say which. */
export const unseal: Unseal = (sealed, { secret, senderAliases, authorAliases }) => {
  const { purpose, payload, target } = sealed;
  for (const label of KEY_LABELS[purpose]) {
    for (const sender of senderAliases) {
      for (const author of authorAliases) {
        try {
          const key = Buffer.from(hkdfSync('sha256', secret, '', target + sender + author + label, 32));
          const associated = Buffer.from(purpose === 'vote' ? `${target}\0${author}` : '');
          return amendmentIn(
            aesDecryptGCM(payload.subarray(IV_BYTES), key, payload.subarray(0, IV_BYTES), associated),
            sealed,
          );
        } catch {
          // Not this pair of addresses.
        }
      }
    }
  }
  return undefined;
};
