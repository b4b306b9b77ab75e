import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, readdirSync, rmSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { makePrivateDirectory } from '../data-directory.ts';
import { WhatsAppError } from '../errors.ts';
import type { Database } from '../storage/database.ts';
import type { StagedFile } from './content.ts';

const MAX_FILE_BYTES = 2 * 1024 ** 3;

/** Private copies of files, kept only while a call, a draft or a queued send names them. */
export class Staging {
  readonly #directory: string;
  readonly #db: Database;
  readonly #kept = new Set<{ text: string }>();
  #mayHoldFiles: boolean;

  constructor(directory: string, db: Database) {
    this.#directory = directory;
    this.#db = db;
    this.#mayHoldFiles = existsSync(directory);
  }

  /** The copy stays at least until `release` is called. */
  async copy(
    source: FileHandle | Buffer,
    fileName: string,
    onKept: (release: () => void) => void,
  ): Promise<StagedFile> {
    const expected = Buffer.isBuffer(source) ? source.length : (await source.stat()).size;
    if (expected === 0) throw new WhatsAppError('bad_input', `${fileName} is empty.`, 'Send a file that has content.');
    if (expected > MAX_FILE_BYTES)
      throw new WhatsAppError('too_large', `${fileName} is over WhatsApp's limit of 2 GB.`, 'Send a smaller file.');
    const { default: mime } = await import('mime');
    makePrivateDirectory(this.#directory);
    const path = join(this.#directory, randomUUID());
    this.#mayHoldFiles = true;
    onKept(this.keep(path));

    const hash = createHash('sha256');
    let size = 0;
    await pipeline(
      async function* () {
        for await (const chunk of Buffer.isBuffer(source)
          ? [source]
          : source.createReadStream({ end: expected - 1, autoClose: false })) {
          hash.update(chunk as Buffer);
          size += (chunk as Buffer).length;
          yield chunk as Buffer;
        }
      },
      createWriteStream(path, { mode: 0o600 }),
    );
    return {
      path,
      fileName,
      mimeType: mime.getType(fileName) ?? 'application/octet-stream',
      size,
      sha256: hash.digest('hex'),
    };
  }

  /** Keeps every staged file that `text` names, until the returned function is called. */
  keep(text: string): () => void {
    const entry = { text };
    this.#kept.add(entry);
    return () => {
      this.#kept.delete(entry);
      this.sweep();
    };
  }

  sweep(): void {
    if (!this.#mayHoldFiles || !this.#db.claimed) return;
    const names = readdirSync(this.#directory);
    this.#mayHoldFiles = names.length > 0;
    const sql = `SELECT 1 FROM outbox WHERE state = 'queued' AND instr(content, ?1)
      UNION ALL SELECT 1 FROM drafts WHERE state = 'pending' AND instr(effect, ?1)`;
    const unused = names.filter(
      (name) => ![...this.#kept].some(({ text }) => text.includes(name)) && !this.#db.get(sql, name),
    );
    // Inside a write, so that a deposed owner cannot take its successor's files.
    if (unused.length > 0)
      this.#db.write(() => unused.forEach((name) => rmSync(join(this.#directory, name), { force: true })));
  }
}
