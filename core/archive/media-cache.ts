import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { WhatsAppError } from '../errors.ts';
import { safeFileName } from '../media/file-name.ts';
import type { MediaRef } from './updates.ts';

interface CachedMessage {
  chat: string;
  id: string;
  media: MediaRef;
}

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 24);

/**
 * Downloaded files, as `<message id>/<chat>/<file name>` with both folders hashed. Erasing goes by message
 * id alone, so that it finds a file cached under a chat's earlier address; at worst another chat's is fetched again.
 */
export class MediaCache {
  readonly #directory: string;
  readonly #maxBytes: number;
  readonly #fetching = new Map<string, Promise<string>>();

  constructor(directory: string, maxBytes: number) {
    this.#directory = directory;
    this.#maxBytes = maxBytes;
  }

  async fileFor({ chat, id, media }: CachedMessage, fetch: () => Promise<Uint8Array>): Promise<string> {
    const folder = join(this.#directory, digest(id), digest(chat));
    const path = join(folder, safeFileName(media));
    if (existsSync(path)) {
      const now = new Date();
      utimesSync(path, now, now);
      return path;
    }
    const pending =
      this.#fetching.get(path) ?? this.#store(folder, path, fetch).finally(() => this.#fetching.delete(path));
    this.#fetching.set(path, pending);
    return pending;
  }

  erase(messages: { chat: string; id: string }[]): void {
    if (!existsSync(this.#directory)) return;
    for (const { id } of messages) rmSync(join(this.#directory, digest(id)), { recursive: true, force: true });
  }

  async #store(folder: string, path: string, fetch: () => Promise<Uint8Array>): Promise<string> {
    // The folder is made first: if it has gone by the end of the download, the message was erased meanwhile.
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const bytes = await fetch();
    const partial = join(folder, '.partial');
    try {
      await writeFile(partial, bytes, { mode: 0o600 });
      renameSync(partial, path);
    } catch (error) {
      rmSync(partial, { force: true });
      if (existsSync(folder)) throw error;
      throw new WhatsAppError(
        'not_found',
        'The message was deleted while its file was downloading.',
        'Read the chat again.',
      );
    }
    this.#evict(path);
    return path;
  }

  /** Removes the least recently used files until the rest fit. The newest always stays, as its caller is about to read it. */
  #evict(newest: string): void {
    const files = readdirSync(this.#directory, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((path) => ({ path, stats: statSync(path) }))
      .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs);
    let total = files.reduce((sum, { stats }) => sum + stats.size, 0);
    for (const { path, stats } of files) {
      if (total <= this.#maxBytes) return;
      if (path === newest || (path.endsWith('.partial') && this.#fetching.size > 1)) continue;
      rmSync(path, { force: true });
      total -= stats.size;
    }
  }
}
