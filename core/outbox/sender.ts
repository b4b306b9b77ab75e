import { setTimeout as sleep } from 'node:timers/promises';
import { serialize } from 'node:v8';
import { PROMPT_CALLER } from '../access/drafts.ts';
import type { Update } from '../archive/updates.ts';
import type { PreparedMessage, SendOutcome } from '../channels/channel.ts';
import { asWhatsAppError, codeOf, isStorageFailure } from '../errors.ts';
import type { Account } from '../owner/account.ts';
import { MAX_TIMER_MS } from '../waiting.ts';
import type { OutboxRow } from './outbox.ts';

const RETRY_MS = 1000;
const ANSWER_WAIT_MS = 500;

/** Takes queued messages to the channel, in order and at the account's pace. It never takes one twice. */
export class Sender {
  /** The row that the channel is encrypting. It is still stored as queued, but can no longer be withdrawn. */
  leaving: number | undefined;
  readonly #account: Account;
  readonly #attendees = new Map<string, number>();
  #inFlight = 0;
  #running = false;
  #stopped = true;
  #timer: NodeJS.Timeout | undefined;

  constructor(account: Account) {
    this.#account = account;
  }

  /** Nothing is between "committed as sending" and WhatsApp's answer. */
  get settled(): boolean {
    return this.#inFlight === 0 && this.leaving === undefined;
  }

  start(): void {
    this.#stopped = false;
    this.wake();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  attendees(request: string): number {
    return this.#attendees.get(request) ?? 0;
  }

  /** Marks a request as waited for, until the returned function is called. */
  attend(request: string): () => void {
    const count = (step: number) => {
      const waiting = this.attendees(request) + step;
      if (waiting > 0) this.#attendees.set(request, waiting);
      else this.#attendees.delete(request);
    };
    count(1);
    this.wake();
    return () => count(-1);
  }

  wake(): void {
    if (this.#running || this.#stopped) return;
    this.#running = true;
    clearTimeout(this.#timer);
    queueMicrotask(() => void this.#run());
  }

  async #run(): Promise<void> {
    let wakeAt: number;
    try {
      let next = this.#next();
      for (; typeof next !== 'number'; next = this.#next()) await this.#send(next);
      wakeAt = next;
    } catch (error) {
      if (codeOf(error) !== 'not_connected') this.#account.log.warn(`sending paused (${asWhatsAppError(error).code})`);
      wakeAt = Date.now() + (codeOf(error) === 'not_connected' ? 50 : RETRY_MS);
    }
    this.#running = false;
    if (wakeAt < Infinity && !this.#stopped)
      this.#timer = setTimeout(() => this.wake(), Math.min(wakeAt - Date.now(), MAX_TIMER_MS));
  }

  /** The row to send now, or else when to look again. */
  #next(): OutboxRow | number {
    if (this.#stopped) return Infinity;
    const { outbox, pacer, channel } = this.#account;
    const now = Date.now();
    const queued = outbox.rows("state = 'queued'");
    outbox.withdraw(
      queued.filter((row) => row.expires_at <= now),
      'it waited too long in the queue, and was dropped instead of going out late',
    );
    const waiting = queued.filter((row) => row.expires_at > now);
    let wakeAt = Math.min(...waiting.map((row) => row.expires_at));
    if (waiting.length === 0 || channel.status().state !== 'online') return wakeAt;

    const firstContactAt = waiting.some((row) => row.first_contact) ? pacer.firstContacts() : undefined;
    for (const row of waiting) {
      if (row.attended && !this.#attendees.has(row.request)) continue;
      const paceAt = row.caller === PROMPT_CALLER ? 0 : pacer.nextAt;
      const dueAt = Math.max(row.send_at ?? 0, paceAt, (row.first_contact && firstContactAt?.(row.chat)) || 0);
      if (dueAt <= now) return row;
      wakeAt = Math.min(wakeAt, dueAt);
    }
    return wakeAt;
  }

  /**
   * The next message waits for this one's answer, so that a crash leaves one in doubt and not many. It waits only briefly,
   * so that a lost answer holds up nobody.
   */
  async #send(row: OutboxRow): Promise<void> {
    const { outbox, channel, archive, zone } = this.#account;
    const content = outbox.contentOf(row);
    if (!content) return outbox.withdraw([row], 'its content was erased');
    try {
      if (row.typing_ms) {
        await channel.perform('showTyping', { chat: row.chat, state: 'composing' });
        await sleep(row.typing_ms);
      }
      const { timerSeconds } = archive.view({ includeLocked: true }, zone).chat(row.chat);
      const prepared = await channel.prepare({ id: row.message_id, chat: row.chat, content, timerSeconds });
      // It may have been cancelled while it was being built. From here on it is too late for that.
      if (this.#stopped || outbox.rows("seq = ? AND state = 'queued'", row.seq).length === 0) return;
      this.leaving = row.seq;
      await new Promise<void>((resolve, reject) => {
        let patience: NodeJS.Timeout | undefined;
        const committing = () => {
          this.#commit(row, prepared);
          patience = setTimeout(resolve, ANSWER_WAIT_MS);
        };
        const answered = (outcome: SendOutcome) => {
          clearTimeout(patience);
          this.#inFlight--;
          this.#finish(row, outcome);
          resolve();
        };
        prepared
          .transmit(committing)
          .then(answered, (error: unknown) => (patience ? answered({ state: 'unknown' }) : reject(error)));
      });
    } catch (error) {
      // Nothing has left. It stays queued if the trouble is not its own.
      if (codeOf(error) === 'not_connected' || isStorageFailure(error)) throw error;
      outbox.withdraw([row], asWhatsAppError(error).reason.replace(/\.$/, ''));
    } finally {
      this.leaving = undefined;
    }
  }

  #commit(row: OutboxRow, { updates, wire }: PreparedMessage): void {
    const { archive, pacer } = this.#account;
    const sql =
      "UPDATE outbox SET state = 'sending', content = NULL, wire = ?, on_acceptance = ?, sent_at = ? WHERE seq = ?";
    // An edit, revoke or reaction shows in the archive only once WhatsApp has taken it.
    const later = updates.filter(({ kind }) => kind !== 'message');
    const onAcceptance = later.length > 0 ? serialize(later) : null;
    archive.db.writeDurably(() => {
      archive.db.run(sql, wire ?? null, onAcceptance, Date.now(), row.seq);
      this.#account.store(
        updates.filter(({ kind }) => kind === 'message').map((update) => ({ ...update, ...unconfirmed(update) })),
      );
    });
    if (row.caller !== PROMPT_CALLER) pacer.spend();
    this.#inFlight++;
  }

  #finish(row: OutboxRow, outcome: SendOutcome): void {
    const { archive, changes, staging, log, closed } = this.#account;
    if (closed) return;
    try {
      archive.db.write(() => this.#record(row, outcome));
      staging.sweep();
    } catch (error) {
      // Meanwhile the row stays `sending`, which a successor reads as unknown.
      log.debug(`the outcome of a send could not be stored yet (${asWhatsAppError(error).code})`);
      setTimeout(() => this.#finish(row, outcome), RETRY_MS);
    }
    changes.notify();
  }

  #record({ seq, chat, message_id: id }: OutboxRow, outcome: SendOutcome): void {
    const { archive } = this.#account;
    if (outcome.state === 'accepted') {
      const accepted: Update = { kind: 'delivery', chat, ids: [id], state: 'accepted', by: chat, at: Date.now() };
      return this.#account.store([accepted], { durably: false });
    }
    const reason = outcome.state === 'failed' ? outcome.reason : 'WhatsApp did not answer';
    const sql = "UPDATE outbox SET state = ?, reason = ? WHERE seq = ? AND state = 'sending'";
    if (archive.db.run(sql, outcome.state, reason, seq) === 0 || outcome.state !== 'failed') return;
    archive.db.run('UPDATE outbox SET wire = NULL, on_acceptance = NULL WHERE seq = ?', seq);
    archive.forget(chat, id);
  }
}

/** A message has no delivery state until WhatsApp answers. */
function unconfirmed(update: Update) {
  return update.kind === 'message' ? { message: { ...update.message, delivery: undefined } } : {};
}
