import type { AccountSettings } from '../settings.ts';
import type { Database } from '../storage/database.ts';

const HOUR_MS = 3_600_000;

/** Spaces out what others can see. It follows from the outbox's own record, so a handover does not reset it. */
export class Pacer {
  readonly #db: Database;
  readonly #intervalMs: number;
  readonly #burst: number;
  readonly #firstContactsPerHour: number;
  /** When everything sent so far will have been paid for. */
  #paidAt = 0;

  constructor(db: Database, { perMinute = 20, burst = 5, firstContactsPerHour = 20 }: AccountSettings['pacing'] = {}) {
    this.#db = db;
    this.#intervalMs = 60_000 / perMinute;
    this.#burst = burst;
    this.#firstContactsPerHour = firstContactsPerHour;
  }

  restore(): void {
    const since = Date.now() - this.#intervalMs * this.#burst * 10;
    const sql = "SELECT sent_at AS at FROM outbox WHERE sent_at > ? AND caller != 'prompt' ORDER BY sent_at";
    for (const { at } of this.#db.all<{ at: number }>(sql, since)) this.spend(Math.min(at, Date.now()));
  }

  spend(at = Date.now()): void {
    this.#paidAt = Math.max(this.#paidAt, at) + this.#intervalMs;
  }

  get nextAt(): number {
    return this.#paidAt - this.#intervalMs * (this.#burst - 1);
  }

  /** When a first message may go to each chat that the account has never talked to. */
  firstContacts(): (chat: string) => number {
    const recent = this.#db.all<{ chat: string; at: number }>(
      'SELECT chat, min(sent_at) AS at FROM outbox WHERE sent_at > ? AND first_contact GROUP BY chat ORDER BY at DESC',
      Date.now() - HOUR_MS,
    );
    const oldestCounted = recent[this.#firstContactsPerHour - 1];
    return (chat) => (!oldestCounted || recent.some((row) => row.chat === chat) ? 0 : oldestCounted.at + HOUR_MS);
  }
}
