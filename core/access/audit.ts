import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { appendCapped } from '../log.ts';

const MAX_BYTES = 10 * 1024 * 1024;

/** Who changed what. It holds no message text, so erasing a message leaves nothing here. */
export interface AuditEntry {
  account?: string;
  /** `owner`, or `agent:` and the grant's name. */
  caller: string;
  /** The front end. */
  via: string;
  operation: string;
  outcome: 'sent' | 'changed' | 'drafted' | 'declined' | 'cancelled' | 'refused';
  chat?: string;
  /** The grant, or whatever else an owner's operation concerned. */
  subject?: string;
  messageIds?: string[];
  draftId?: string;
  /** `grant` when none was needed, else where the owner said yes. */
  approvedBy?: string;
}

export class Audit {
  readonly #file: string;

  constructor(dataDir: string) {
    this.#file = join(dataDir, 'audit.jsonl');
  }

  record(entry: AuditEntry): void {
    appendCapped(this.#file, JSON.stringify({ at: Date.now(), ...entry }), MAX_BYTES);
  }

  /** Oldest first. */
  entries(): (AuditEntry & { at: number })[] {
    return [`${this.#file}.1`, this.#file]
      .filter((file) => existsSync(file))
      .flatMap((file) => readFileSync(file, 'utf8').split('\n'))
      .flatMap((line) => {
        try {
          return [JSON.parse(line) as AuditEntry & { at: number }];
        } catch {
          // A full disk can cut a line short.
          return [];
        }
      });
  }
}
