import { DEFAULT_CONNECTION_CONFIG, type SocketConfig } from '@whiskeysockets/baileys';
import { SessionCipher } from 'libsignal';
import { inTurns } from './turns.ts';

/** Parts of libsignal that its typings leave out. */
interface Session {
  serialize(): object;
  constructor: { deserialize(saved: object): Session };
}
interface Cipher {
  doDecryptWhisperMessage: (this: Cipher, ciphertext: Buffer, session: Session) => Promise<Buffer>;
}

// libsignal tries a message against each of a device's sessions, and steps a session's ratchet before it knows that the
// message belongs to it. It then saves the spoilt ones with the one that fitted, and the other side gets "Bad MAC".
const cipher = SessionCipher.prototype as unknown as Cipher;
const attempt = cipher.doDecryptWhisperMessage;
cipher.doDecryptWhisperMessage = async function (ciphertext, session) {
  const saved = session.serialize();
  try {
    return await attempt.call(this, ciphertext, session);
  } catch (error) {
    Object.assign(session, session.constructor.deserialize(saved));
    throw error;
  }
};

/** Baileys' Signal layer, kept from holding the thread and from using one key twice. */
export const makeSignalRepository: SocketConfig['makeSignalRepository'] = (auth, logger, lookUpLids) => {
  const stock = DEFAULT_CONNECTION_CONFIG.makeSignalRepository(auth, logger, lookUpLids);
  // Apart, so that a send to a large group holds up no incoming message.
  const [receiving, sending] = [inTurns(), inTurns()];
  // libsignal locks a session by address, and Baileys decrypts under the LID. Under the number, a step could be overwritten.
  const byLid = async <Options extends { jid: string }>(options: Options): Promise<Options> => ({
    ...options,
    jid: (await stock.lidMapping.getLIDForPN(options.jid)) ?? options.jid,
  });
  return {
    ...stock,
    decryptMessage: (options) => receiving(() => stock.decryptMessage(options)),
    decryptGroupMessage: (options) => receiving(() => stock.decryptGroupMessage(options)),
    injectE2ESession: (options) => sending(async () => stock.injectE2ESession(await byLid(options))),
    encryptMessage: (options) => sending(async () => stock.encryptMessage(await byLid(options))),
  };
};
