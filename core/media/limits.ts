import { WhatsAppError } from '../errors.ts';

const MEGABYTE = 1024 * 1024;

/** A download is verified in memory before any of it is kept. */
export const MAX_DOWNLOAD_BYTES = 256 * MEGABYTE;

export function tooLarge(): WhatsAppError {
  return new WhatsAppError(
    'too_large',
    `This file is larger than the ${MAX_DOWNLOAD_BYTES / MEGABYTE} MB that can be downloaded.`,
    'Open it on the phone.',
  );
}
