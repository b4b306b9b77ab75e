import { createHash, createHmac } from 'node:crypto';
import { aesDecryptWithIV, getMediaKeys, type MediaType } from '@whiskeysockets/baileys';
import { messageOf, WhatsAppError } from '../../../errors.ts';
import { MAX_DOWNLOAD_BYTES, tooLarge } from '../../../media/limits.ts';
import type { Live } from '../live.ts';

export interface BlobRef {
  directPath: string;
  mediaType: MediaType;
  /** A channel's files are not encrypted, and have none. */
  mediaKey?: Uint8Array | null;
  fileSha256?: Uint8Array | null;
  fileEncSha256?: Uint8Array | null;
}

const MAC_BYTES = 10;
const ENCRYPTION_OVERHEAD = 16 + MAC_BYTES;
const EXPIRED_STATUSES = new Set([403, 404, 410]);

const toBase64 = (bytes: Uint8Array | null | undefined): string => (bytes ? Buffer.from(bytes).toString('base64') : '');

export function writeLocator({ mediaType, directPath, mediaKey, fileSha256, fileEncSha256 }: BlobRef): string {
  return JSON.stringify([mediaType, directPath, toBase64(mediaKey), toBase64(fileSha256), toBase64(fileEncSha256)]);
}

export function readLocator(locator: string): BlobRef {
  const [mediaType, directPath, ...encoded] = JSON.parse(locator) as [MediaType, string, ...string[]];
  const [mediaKey, fileSha256, fileEncSha256] = encoded.map((text) => (text ? Buffer.from(text, 'base64') : undefined));
  return { mediaType, directPath, mediaKey, fileSha256, fileEncSha256 };
}

const expired = () =>
  new WhatsAppError('media_expired', 'WhatsApp no longer holds this file.', 'Open it on the phone.');
const failed = (cause: string) => new WhatsAppError('download_failed', `The download failed: ${cause}.`, 'Try again.');
const corrupt = () =>
  new WhatsAppError(
    'media_corrupt',
    'The download is not the file that was sent, so it was discarded.',
    'Try again, or open it on the phone.',
  );

async function fetchBytes(fetchBlob: Live['fetchBlob'], directPath: string): Promise<Buffer> {
  const limit = MAX_DOWNLOAD_BYTES + ENCRYPTION_OVERHEAD;
  const response = await fetchBlob(directPath);
  if (!response.ok || !response.body || Number(response.headers.get('content-length')) > limit) {
    await response.body?.cancel();
    if (response.ok) throw tooLarge();
    throw EXPIRED_STATUSES.has(response.status) ? expired() : failed(`the server answered ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > limit) throw tooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function verified(bytes: Buffer, sha256: Uint8Array | null | undefined): Buffer {
  if (sha256?.length && !createHash('sha256').update(bytes).digest().equals(sha256)) throw corrupt();
  return bytes;
}

/** Baileys' own download checks neither MAC nor hash, and a cut connection there ends the process. */
export async function downloadBlob(fetchBlob: Live['fetchBlob'], blob: BlobRef): Promise<Buffer> {
  // The sender wrote this path. Anything but a plain one could name another host.
  if (!/^\/(?![/\\])\S*$/.test(blob.directPath)) throw expired();
  const bytes = await fetchBytes(fetchBlob, blob.directPath).catch((error: unknown) => {
    throw error instanceof WhatsAppError ? error : failed(messageOf(error));
  });
  if (!blob.mediaKey?.length) return verified(bytes, blob.fileSha256);

  const { iv, cipherKey, macKey } = await getMediaKeys(blob.mediaKey, blob.mediaType);
  const ciphertext = bytes.subarray(0, -MAC_BYTES);
  const mac = macKey && createHmac('sha256', macKey).update(iv).update(ciphertext).digest().subarray(0, MAC_BYTES);
  if (!mac?.equals(verified(bytes, blob.fileEncSha256).subarray(-MAC_BYTES))) throw corrupt();
  return verified(aesDecryptWithIV(ciphertext, cipherKey, iv), blob.fileSha256);
}
